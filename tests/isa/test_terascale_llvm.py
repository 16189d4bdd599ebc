"""The TeraScale decoder against LLVM's r600 back end, which prints each encoding with its text."""

import re
from functools import cache

import pytest

from bifconv.isa import terascale
from tests.support import run_tool

PROCESSORS = {"r700": "rv770", "evergreen": "cypress", "cayman": "cayman"}

FLOAT_STEPS = [
    *(f"{name} float %a, %b" for name in ("fadd", "fsub", "fmul", "fdiv")),
    *(
        f"call float @llvm.{name}.f32(float %a)"
        for name in ("sqrt", "sin", "cos", "exp2", "log2", "floor", "ceil", "trunc", "rint", "fabs")
    ),
    "call float @llvm.fmuladd.f32(float %a, float %b, float 3.0)",
    "call float @llvm.r600.recipsqrt.clamped.f32(float %a)",
    "fadd float %a, 0.5",
    "fadd float %a, 1.0",
]
INTEGER_STEPS = [
    *(
        f"{name} i32 %a, %b"
        for name in ("add", "mul", "and", "sub", "or", "shl", "xor", "lshr", "udiv", "ashr", "srem")
    ),
    *(f"call i32 @llvm.{name}.i32(i32 %a, i32 %b)" for name in ("smin", "umax", "smax", "umin")),
    "xor i32 %a, -1",
]
ATOMICS = ("add", "sub", "and", "or", "xor", "min", "max", "umin", "umax", "xchg")
NEWER_INTEGER_STEPS = [
    "call i32 @llvm.ctpop.i32(i32 %a)",
    "call i32 @llvm.ctlz.i32(i32 %a, i1 true)",
    "call i32 @llvm.cttz.i32(i32 %a, i1 true)",
    "call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 7)",
    *(f"atomicrmw {name} ptr addrspace(3) %memory3, i32 %a monotonic" for name in ATOMICS),
]
GLOBAL_ATOMICS = "\n".join(
    f"atomicrmw {name} ptr addrspace(1) %memory1, i32 %id monotonic" for name in ATOMICS
)


def chain(name, kind, steps, first, second):
    """IR in which each step takes the results of the two before it. The last one is `%name`."""
    values, lines = [second, first], []
    for number, step in enumerate(steps):
        step = re.sub(r"%b\b", values[-2], re.sub(r"%a\b", values[-1], step))
        values.append(f"%{name}{number}")
        lines.append(f"{values[-1]} = {step}")
    return "\n".join([*lines, f"%{name} = freeze {kind} {values[-1]}"])


def comparisons(name, compare, kind, conditions, first, second):
    """IR that compares and selects, once for each condition. The last result is `%name`."""
    lines = []
    for condition in conditions.split():
        test, result = f"%{name}.{condition}", f"%{name}_{condition}"
        lines.append(f"{test} = {compare} {condition} {kind} {first}, {second}")
        lines.append(f"{result} = select i1 {test}, {kind} {second}, {kind} {first}")
        first, second = result, first
    return "\n".join([*lines, f"%{name} = freeze {kind} {first}"])


TEXTURE_ARGUMENTS = "i32 0, i32 0, i32 0, i32 17, i32 3, i32 1, i32 1, i32 0, i32 0"
TEXTURES = [
    f"call <4 x float> @llvm.r600.{name}(<4 x float> %a, {TEXTURE_ARGUMENTS})"
    for name in ("tex", "texc")
]
SHADER = f"""
define amdgpu_ps void @shader(<4 x float> inreg %p, <4 x float> inreg %q) {{
entry:
  {chain("texel", "<4 x float>", TEXTURES, "%p", "%q")}
  %x = extractelement <4 x float> %texel, i32 0
  %y = extractelement <4 x float> %q, i32 1
  %address = getelementptr <4 x float>, ptr addrspace(9) null, i32 37
  %row = load <4 x float>, ptr addrspace(9) %address
  %dot = call float @llvm.r600.dot4(<4 x float> %row, <4 x float> %q)
  br label %loop
loop:
  %value = phi float [%x, %entry], [%next, %loop]
  {chain("real", "float", FLOAT_STEPS, "%value", "%dot")}
  {comparisons("chosen", "fcmp", "float", "oeq ogt oge une", "%real", "%y")}
  %signed = fptosi float %chosen to i32
  %unsigned = fptoui float %y to i32
  {chain("whole", "i32", INTEGER_STEPS, "%signed", "%unsigned")}
  {comparisons("picked", "icmp", "i32", "eq sgt uge ne", "%whole", "%signed")}
  %one = sitofp i32 %picked to float
  %other = uitofp i32 %whole to float
  %next = fsub float %one, %other
  %again = fcmp ogt float %next, 100.0
  br i1 %again, label %loop, label %done
done:
  %colour = insertelement <4 x float> %q, float %next, i32 2
  call void @llvm.r600.store.swizzle(<4 x float> %colour, i32 0, i32 0)
  ret void
}}
"""
KERNEL = f"""
define amdgpu_kernel void @kernel(ptr addrspace(1) %memory1, ptr addrspace(3) %memory3, i32 %n) {{
entry:
  %private = alloca [8 x i32], addrspace(5)
  %id = call i32 @llvm.r600.read.tidig.x()
  %place = getelementptr i32, ptr addrspace(1) %memory1, i32 %id
  %vector = load volatile <4 x i32>, ptr addrspace(1) %place
  %byte = load volatile i8, ptr addrspace(1) %place
  %short = load volatile i16, ptr addrspace(1) %place
  %pair = load volatile <2 x i32>, ptr addrspace(1) %place
  %word = load volatile i32, ptr addrspace(1) %place
  %first = extractelement <4 x i32> %vector, i32 3
  %small = icmp ult i32 %first, %n
  br i1 %small, label %work, label %done
work:
  {chain("whole", "i32", NEWER_INTEGER_STEPS, "%first", "%id")}
  %written = getelementptr i32, ptr addrspace(5) %private, i32 %id
  store volatile i32 %whole, ptr addrspace(5) %written
  %read = getelementptr i32, ptr addrspace(5) %private, i32 %n
  %kept = load volatile i32, ptr addrspace(5) %read
  store volatile i32 %kept, ptr addrspace(3) %memory3
  store volatile i8 %byte, ptr addrspace(3) %memory3
  call void @llvm.r600.group.barrier()
  %shared = load volatile i32, ptr addrspace(3) %memory3
  store volatile i32 %shared, ptr addrspace(1) %place
  store volatile i8 %byte, ptr addrspace(1) %memory1
  {GLOBAL_ATOMICS}
  br label %done
done:
  store <4 x i32> %vector, ptr addrspace(1) %memory1
  ret void
}}
"""
PROGRAMS = {"shader": SHADER, "kernel": KERNEL}
# LLVM cannot compile a kernel's loads for R700.
CASES = [(name, "shader") for name in PROCESSORS] + [("evergreen", "kernel"), ("cayman", "kernel")]


@cache
def compiled(generation, program):
    """The code, and LLVM's text for each offset."""
    options = "-march=r600", f"-mcpu={PROCESSORS[generation]}", "--show-mc-encoding"
    assembly = run_tool("llc-22", *options, stdin=PROGRAMS[program].encode())
    code, texts = b"", {}
    for text, encoding in re.findall(r"^\s*(.*?)\s*; encoding: \[(.+)\]", assembly, re.M):
        texts[len(code)] = text
        code += bytes(int(byte, 16) for byte in encoding.split(","))
    return code, texts


LLVM_NAMES = {
    "ASHR": "ASHR_INT",
    "LSHL": "LSHL_INT",
    "LSHR": "LSHR_INT",
    "MULHI": "MULHI_UINT",
    "LDS_WRXCHG_RET": "LDS_XCHG_RET",
    "END_LOOP": "LOOP_END",
}
LLVM_SOURCES = {"0.0": "0.0f", "0.5": "0.5f", "1.0": "1.0f", "OQAP": "QA.pop"}
FETCH_FORMATS = {"8": "8", "16": "16", "32": "32", "64": "32_32", "128": "32_32_32_32"}


def our_operand(text):
    """One of LLVM's operands as we write it."""
    if "MASKED" in text:
        return "____"
    text = re.sub(r"T\((\d+) \+ AR.x\)(.\w)\+", r"R\1[AR.x]\2", text)
    text = re.sub(r"\bT(\d+)", r"R\1", text).replace(".XYZW", "")
    return LLVM_SOURCES.get(text) or re.sub(r"\.[XYZW]\b", lambda found: found[0].lower(), text)


def expected_alu(text, generation):
    text, _, swizzle = text.replace("ExecMask,", "").partition("BS:")
    name, _, rest = text.replace(" * ", " ").partition(" ")
    operands = [our_operand(word.strip()) for word in rest.split(",") if word.strip()]
    if name.startswith("LDS") and name.endswith("_RET"):
        del operands[0]  # LLVM names the queue that takes the result.
    if name == "MOVA_INT" and generation == "cayman":
        operands[0] = "AR.x"
    if name.startswith("PRED_SET"):
        operands.append("UPDATE_EXEC_MASK")
    return LLVM_NAMES.get(name, name), operands, swizzle.split("/")


def check_alu(item, text, generation):
    name, expected, swizzles = expected_alu(text, generation)
    operands = [re.sub(r"\(0x.*\)", "literal", word) for word in item.operands]
    if swizzles != [""]:
        assert operands.pop() in swizzles
    assert (item.mnemonic, operands) == (name, expected)


def check_clause_start(item, text, generation):
    name, last, address = re.match(r"(\w+) (\d+),? @(\d+)", text).groups()
    if name == "TEX" and generation != "r700":
        name = "TC"
    expected = [f"ADDR({address})", f"CNT({int(last) + 1})"]
    for number, bank, first, end in re.findall(r"KC(\d)\[(CB\d+):(\d+)-(\d+)\]", text):
        expected.append(f"KCACHE{number}({bank}:{first}-{int(end) - 1})")
    assert (item.mnemonic, list(item.operands)) == (name, expected)


def check_branch(item, text, generation):
    name, address, pops = re.match(r"(\w+) @(\d+)(?: POP:(\d))?", text).groups()
    expected = [f"ADDR({address})"] + [f"POP_CNT({pops})"] * (pops not in (None, "0"))
    assert (item.mnemonic, list(item.operands)) == (LLVM_NAMES.get(name, name), expected)


def check_rat(item, text, generation):
    name, operation, data, index = re.match(r"(\w+) (\w+) T(\d+)\S*, T(\d+)", text).groups()
    if operation.startswith("ATOMIC_"):
        operation = operation.removeprefix("ATOMIC_").replace("XCHG_INT", "XCHG") + "_RTN"
    ours, place, source, *_ = item.operands
    assert (item.mnemonic, ours, source) == (name, operation, f"R{data}")
    assert place.startswith(f"RAT(0)[R{index}]")


def check_export(item, text, generation):
    assert item.mnemonic == "EXPORT_DONE"
    assert item.operands[:2] == ("PIX0", our_operand(text.split()[1]))


def check_vertex_fetch(item, text, generation):
    pattern = r"VTX_READ_(\d+) T(\d+).(\w+), (\S+), 0, #(\d)"
    width, register, lanes, address, buffer = re.match(pattern, text).groups()
    destination = f"R{register}.{lanes.lower():_<4}".removesuffix(".xyzw")
    assert item.mnemonic == "FETCH"
    assert item.operands[:3] == (destination, our_operand(address), f"fc{buffer}")
    assert f"FORMAT({FETCH_FORMATS[width]})" in item.operands
    assert item.operands[3].startswith("MEGA") == (generation == "evergreen")


def check_sample(item, text, generation):
    pattern = r"TEX_(\w+) (\S+), (\S+) RID:17 SID:3 CT:NNUU"
    name, destination, source = re.match(pattern, text).groups()
    expected = our_operand(destination), our_operand(source), "t17", "s3", "NORM_X", "NORM_Y"
    assert (item.mnemonic, item.operands) == (name, expected)


def check_literals(item, text, generation):
    words = [f"0x{int(number) % 2**32:08x}" for number in re.findall(r"(-?\d+)\(", text)]
    assert (item.mnemonic, list(item.operands)) == (".literal", words)


def check_end(item, text, generation):
    if generation == "cayman":
        assert item.mnemonic == "END"
    else:
        # The instruction before has ended the program, so this is never reached.
        assert item.mnemonic == ".long"


def check_padding(item, text, generation):
    assert item.mnemonic == ".zero"


CHECKS = {
    r"(ALU\w*|TEX) \d": check_clause_start,
    r"\w+ @": check_branch,
    "MEM_RAT": check_rat,
    "EXPORT": check_export,
    "VTX_READ": check_vertex_fetch,
    "TEX_": check_sample,
    r"-?\d+\(": check_literals,
    "CF_END": check_end,
    "PAD": check_padding,
    "": check_alu,
}


@pytest.mark.parametrize(("generation", "program"), CASES)
def test_every_item_is_what_llvm_says(generation, program):
    code, texts = compiled(generation, program)
    listing = terascale.disassemble(code, generation)
    assert [item.offset for item in listing] == list(texts)
    assert len(listing) > 100
    for item in listing:
        text = texts[item.offset]
        check = next(check for pattern, check in CHECKS.items() if re.match(pattern, text))
        check(item, text, generation)


@pytest.mark.parametrize(("generation", "program"), CASES)
def test_groups_and_registers_are_llvms(generation, program):
    code, texts = compiled(generation, program)
    listing = terascale.disassemble(code, generation)
    groups = sum(" * " in text or text == "GROUP_BARRIER" for text in texts.values())
    written = [text for text in texts.values() if "MASKED" not in text]
    highest = max(map(int, re.findall(r"\bT(\d+)", " ".join(written))))
    assert listing.summary().groups == groups
    assert listing.flow() == (None, True, highest + 1, None)


@pytest.mark.parametrize(("generation", "program"), CASES)
def test_a_forwarded_result_comes_from_a_slot_that_was_filled(generation, program):
    """LLVM does not print slots, but its PV and PS operands name those of the group before."""
    code, _ = compiled(generation, program)
    before, slots, forwarded = "", "", 0
    for line in terascale.disassemble(code, generation).comparable_lines():
        if found := re.match(r" (\|\||  ) ([xyzwt]): ", line):
            if found[1] != "||":
                before, slots = slots, ""
            slots += found[2]
            for slot in re.findall(r"PV\.(\w)", re.sub(r"\bPS\b", "PV.t", line)):
                assert slot in before, line
                forwarded += 1
    assert forwarded >= 10


@pytest.mark.parametrize(("generation", "program"), CASES)
def test_code_does_not_pass_for_another_generations(generation, program):
    code, _ = compiled(generation, program)
    for other in PROCESSORS.keys() - {generation}:
        flow = terascale.disassemble(code, other).flow()
        assert flow.undecoded is not None or not flow.reaches_end
