"""What a converter pays if lief reads each input and each result: no conversion, no checks."""

import gc
import os
import sys
from itertools import islice
from operator import attrgetter

SECTION = attrgetter("name", "offset", "size")
SYMBOL = attrgetter("name", "value", "size", "information", "other", "shndx")


def copy_folders(tree, folders, out):
    import lief

    lief.logging.disable()
    config = lief.ELF.ParserConfig()
    for option in dir(config):
        if option.startswith("parse_"):
            setattr(config, option, option == "parse_symtab_symbols")
    for folder in folders:
        os.mkdir(f"{out}/{folder}")
        for name in os.listdir(f"{tree}/{folder}"):
            with open(f"{tree}/{folder}/{name}", "rb", buffering=0) as file:
                data = file.readall()
            for _ in range(2):
                parsed = lief.ELF.parse(data, config)
                for fields, items in (SECTION, parsed.sections), (SYMBOL, parsed.symtab_symbols):
                    list(map(fields, islice(items, len(items))))
            with open(f"{out}/{folder}/partial", "wb", buffering=0) as file:
                file.write(data)
            os.rename(file.name, f"{out}/{folder}/{name}")


if __name__ == "__main__":
    gc.disable()
    tree, out, jobs = sys.argv[1], sys.argv[2], int(sys.argv[3])
    folders = os.listdir(tree)
    for job in range(jobs):
        if not os.fork():
            copy_folders(tree, folders[job::jobs], out)
            os._exit(0)
    statuses = [os.wait()[1] for _ in range(jobs)]
    sys.exit(any(statuses))
