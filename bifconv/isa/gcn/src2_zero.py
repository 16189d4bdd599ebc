"""VOP3 instructions with two sources, as AMD's compiler of 2012 wrote them.

It put the constant 0 into the unused third source, where llvm-mc puts s0. No operand or modifier
sets that field, so a listing defines a macro that does, and names it before such an instruction.
"""

import re

from bifconv.isa.gcn.forms import Form
from bifconv.isa.gcn.vop3 import SOURCES

PREFIX = "src2_zero "

_CONSTANT_ZERO = 128
_FROM_353 = (
    *("v_lshl_b64", "v_lshr_b64", "v_ashr_i64", "v_add_f64", "v_mul_f64", "v_min_f64", "v_max_f64"),
    *("v_ldexp_f64", "v_mul_lo_u32", "v_mul_hi_u32", "v_mul_lo_i32", "v_mul_hi_i32"),
)
_NAMES = frozenset({*_FROM_353, "v_trig_preop_f64"})
_OPERAND = r"(-?\|?[vs](\d+|\[\d+:\d+\])\|?|\d+|-?(0\.5|[124]\.0))"
_TAKEN_BY_MACRO = re.compile(rf"\w+ {_OPERAND}, {_OPERAND}, {_OPERAND}")

# llvm-mc has no way to change an instruction that it has assembled, so the macro encodes one.
MACRO = rf"""; src2_zero puts 0 into an instruction's unused source, as AMD's compiler did.
.ifndef .Lv_trig_preop_f64
 .set .Lv_trig_preop_f64, 372
 .set .Lnext, 353
 .irp name, {", ".join(_FROM_353)}
  .set .L\name, .Lnext
  .set .Lnext, .Lnext + 1
 .endr
 .macro read_operand text
  .irp name, number, digits, negate, absolute, range, other
   .set .L\name, 0
  .endr
  .set .Lfirst, 128
  .set .Lmost, 64
  .irpc letter, "\text"
   .if '\letter' == 'v'
    .set .Lfirst, 256
    .set .Lmost, 255
   .elseif '\letter' == 's'
    .set .Lfirst, 0
    .set .Lmost, 103
   .elseif '\letter' == '-'
    .set .Lnegate, 1
   .elseif '\letter' == '|'
    .set .Labsolute, 1
   .elseif '\letter' == ':'
    .set .Lrange, 1
   .elseif '\letter' >= '0' && '\letter' <= '9' && .Lrange == 0
    .set .Lother, .Lother || (.Ldigits && .Lnumber == 0)
    .set .Ldigits, 1
    .set .Lnumber, .Lnumber * 10 + '\letter' - '0'
   .elseif '\letter' != '[' && '\letter' != '"' && .Lrange == 0
    .set .Lother, 1
   .endif
  .endr
  .set .Lcode, .Lfirst + .Lnumber
  .set .Lwrong, .Lother || .Ldigits == 0 || .Lnumber > .Lmost || (.Lnegate && .Lfirst == 128)
  .set .Lnext, 240
  .irp value, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0
   .ifc \text,\value
    .set .Lcode, .Lnext
    .set .Lnegate, 0
    .set .Lwrong, 0
   .endif
   .set .Lnext, .Lnext + 1
  .endr
  .if .Lwrong
   .error "src2_zero cannot encode \text; delete the word src2_zero"
  .endif
 .endm
 .macro src2_zero name, result, a, b
  read_operand \result
  .if .Lcode < 256 || .Lnegate || .Labsolute
   .error "the result must be a vector register"
  .endif
  .set .Lword, 0xd0000000 | (.L\name << 17) | (.Lcode - 256) | (128 << 50)
  read_operand \a
  .set .Lword, .Lword | .Lcode << 32 | .Labsolute << 8 | .Lnegate << 61
  read_operand \b
  .quad .Lword | .Lcode << 41 | .Labsolute << 9 | .Lnegate << 62
 .endm
.endif
"""


def line_of(form: Form, word: int) -> str | None:
    """The line of an instruction of gfx6 or gfx7, if the macro can encode it."""
    source = SOURCES["src2"]
    if form.name not in _NAMES or source.of(word) != _CONSTANT_ZERO:
        return None
    line = form.spell(word & ~source.mask)
    if not _TAKEN_BY_MACRO.fullmatch(line):
        return None
    return PREFIX + line
