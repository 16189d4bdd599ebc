"""The least that any converter pays if lief reads each input and each result: no conversion."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial


def copy_folder(out, folder):
    import lief

    lief.logging.disable()
    target = os.path.join(out, os.path.basename(folder))
    os.mkdir(target)
    for entry in os.scandir(folder):
        with open(entry, "rb", buffering=0) as file:
            data = file.readall()
        for _ in range(2):
            parsed = lief.ELF.parse(data)
            [(s.name, s.offset, s.size) for s in parsed.sections]
            [(s.name, s.value, s.size, s.shndx) for s in parsed.symtab_symbols]
        path = os.path.join(target, entry.name)
        with open(path + ".partial", "wb", buffering=0) as file:
            file.write(data)
        os.rename(path + ".partial", path)


if __name__ == "__main__":
    tree, out, jobs = sys.argv[1:]
    with ProcessPoolExecutor(int(jobs)) as pool:
        list(pool.map(partial(copy_folder, out), [entry.path for entry in os.scandir(tree)]))
