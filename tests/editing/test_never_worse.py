"""A random edit gives an error of ours, or a file that a full check finds no worse."""

import random
from collections import Counter

import pytest

import bifconv
from bifconv.editing.stripping import GROUPS
from bifconv.rules.consumers.drivers import DRIVERS
from tests.editing.support import END, NOP, move
from tests.support import VERSIONS, make, real

ROUNDS = 60
IR = b"BC\xc0\xde"
KERNELS = [
    {"name": "a", "args": ["global int* p", "int n"], "vgprs": 9, "code": move(8, 3) + END},
    {"name": "b", "args": ["local int* p"], "lds": 256, "required_group_size": [8, 8, 1]},
]
WITH_IL = [{**KERNELS[0], "il": "auto", "image": {"il_encoding": "auto"}}, KERNELS[1]]
IL_ONLY = [{"name": "a", "il": "auto", "parts": {"image": None}}, KERNELS[1]]
HSAIL = {"kernels": KERNELS, "family": "hsail", "compile_options": "-cl-std=CL2.0 -I/x"}
MADE = {
    "2.1": {"kernels": WITH_IL, "source": "x", "constants": {2: b"1234"}},
    "2.0 with IR": {"kernels": KERNELS, "version": "2.0", "llvmir": IR},
    "3.0 with debug IL": {"kernels": IL_ONLY, "version": "3.0", "debug_il": "il_cs_2_0\nend\n"},
    "3.1 without aliases": {"version": "3.1", "runtime_aliases": False, "llvmir": IR},
    "TeraScale": {"kernels": ["a", "b"], "chip": "Cypress"},
    "CPU 2.1": {"kernels": ["a", "b"], "family": "cpu", "llvmir": IR},
    "CPU 3.0": {"kernels": ["a", "b"], "family": "cpu", "version": "3.0"},
    "HSAIL 3.0": {"version": "3.0", "brig": b"HSA BRIG", **HSAIL},
    "HSAIL 3.1": {"version": "3.1", **HSAIL},
}
REAL = [
    "m2s-kit/vector-add.bin",
    "m2s-kit/vector-add-x86.bin",
    "m2s-bench/Reduction_Kernels.bin",
    "clrx/test3-15_7.clo",
    "clrx/samplers4.32.clo.regen",
    "decompiler/copy_x.bin",
]


def usable(binary):
    """The kernels that some driver takes, by `check` alone. None stands for the whole program."""
    names = set()
    has_debug_il = bool(binary.part("debug_il"))
    for driver in reversed(DRIVERS if binary.version >= "3" else DRIVERS[-1:]):
        for debug_il in {False, has_debug_il}:
            verdicts = bifconv.check(binary, driver=driver.name, debug_il=debug_il).verdicts
            names |= {verdict.kernel for verdict in verdicts if not verdict.is_refusal}
            # BRIG, unlike AMDIL, holds the whole program.
            whole = ("recompile-ir", "recompile-il" if binary.family == "hsail" else None)
            if any(verdict.action in whole for verdict in verdicts):
                names.add(None)
        if names >= {kernel.name for kernel in binary.kernels} and names:
            break
    return names


def payload(rng, binary, others, part):
    """Some file's payload of that kind, whole or damaged, or any other."""
    every = [found for each in (binary, rng.choice(others)) for found in each.parts()]
    alike = [data for name, _, data in every if name == part]
    data = bytearray(rng.choice(alike or [data for _, _, data in every] or [b""]))
    if data and rng.random() < 0.4:
        data[rng.randrange(min(len(data), 400))] = rng.choice(b"\0\1\xff9:;\n")
    return bytes(data[: rng.choice([None, None, None, 0, len(data) // 2])])


def kernel_edits(rng, binary, others):
    codes = [kernel.code for each in others for kernel in each.kernels]
    makers = {
        "code": lambda: rng.choice([*codes, NOP, move(200, 90) + END, rng.randbytes(8) + END]),
        "il": lambda: payload(rng, binary, others, "il"),
        "metadata": lambda: payload(rng, binary, others, "metadata"),
        "hidden_args": lambda: rng.randrange(9),
        "vgprs": lambda: rng.choice([0, 2, 40, 128, 256, 260, 1 << 20]),
        "sgprs": lambda: rng.choice([0, 2, 40, 104, 110, 1 << 20]),
        "lds": lambda: rng.choice([0, 3, 4096, 32768, 65540]),
        "rename": lambda: rng.choice(["a", "b", "new", "a_kernel", "a b"]),
        "donor": lambda: rng.choice([binary, *others]),
    }
    return {key: makers[key]() for key in rng.sample(sorted(makers), rng.choice([1, 1, 1, 2, 3]))}


def random_edit(rng, binary, others):
    """The result, and the new name of each kernel that was asked to change its name or to go."""
    name = rng.choice([kernel.name for kernel in binary.kernels] or ["a"])
    part, owner, _ = rng.choice([*binary.parts(), ("source", "", b"")])
    match rng.choice(["kernel"] * 4 + ["set", "set", "unset", "remove", "strip", "convert"]):
        case "kernel":
            edits = kernel_edits(rng, binary, others)
            return bifconv.replace_kernel(binary, name, **edits), {name: edits.get("rename", name)}
        case "set":
            data = payload(rng, binary, others, part)
            return bifconv.replace_part(binary, part, data, owner=owner), {}
        case "unset":
            return bifconv.remove_part(binary, part, owner=owner), {}
        case "remove":
            return bifconv.remove_kernel(binary, name), {name: None}
        case "strip":
            return bifconv.strip(binary, rng.sample(GROUPS, rng.randint(1, 4))).binary, {}
    return bifconv.convert(binary, rng.choice(VERSIONS)).binary, {}


def assert_no_worse(old, new, asked):
    def now(names):
        return {asked.get(name, name) for name in names} - {None}

    known = Counter((e.code, asked.get(e.kernel, e.kernel)) for e in bifconv.check(old).errors)
    assert not Counter((e.code, e.kernel) for e in bifconv.check(new).errors) - known
    still_usable = usable(new)
    if None not in still_usable:
        assert now(kernel.name for kernel in old.kernels) <= {kernel.name for kernel in new.kernels}
        assert now(usable(old)) <= still_usable


@pytest.mark.parametrize("name", [*MADE, *REAL])
def test_no_edit_makes_a_file_worse(name):
    others = [make(**keys) for keys in MADE.values()]
    first = binary = make(**MADE[name]) if name in MADE else bifconv.load(real(name))
    rng, changed = random.Random(name), 0
    for _ in range(ROUNDS):
        try:
            result, asked = random_edit(rng, binary, others)
        except bifconv.BifError:
            continue
        result = bifconv.load(result.to_bytes())
        assert_no_worse(binary, result, asked)
        changed += result != binary
        # Half of the edits start from an edited file.
        binary = rng.choice([first, result])
    assert changed >= 3
