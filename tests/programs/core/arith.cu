// nvcc: -arch=sm_90
// Integer, logic, f32 and f64 instructions on edge and random operands: every rounding mode, ftz,
// sat, NaN payloads, carry chains.
const int N = 4096;
#include "../operands.h"

OP("add.s16", 16, I16, I16, NO, NO, "add.s16 %0, %1, %2;")
OP("sub.s16", 16, I16, I16, NO, NO, "sub.s16 %0, %1, %2;")
OP("mul.lo.s16", 16, I16, I16, NO, NO, "mul.lo.s16 %0, %1, %2;")
OP("mul.hi.s16", 16, I16, I16, NO, NO, "mul.hi.s16 %0, %1, %2;")
OP("min.s16", 16, I16, I16, NO, NO, "min.s16 %0, %1, %2;")
OP("max.s16", 16, I16, I16, NO, NO, "max.s16 %0, %1, %2;")
OP("mad.lo.s16", 16, I16, I16, I16, NO, "mad.lo.s16 %0, %1, %2, %3;")
OP("mad.hi.s16", 16, I16, I16, I16, NO, "mad.hi.s16 %0, %1, %2, %3;")
OP("sad.s16", 16, I16, I16, I16, NO, "sad.s16 %0, %1, %2, %3;")
OP("div.s16", 16, I16, DIV16, NO, NO, "div.s16 %0, %1, %2;")
OP("rem.s16", 16, I16, DIV16, NO, NO, "rem.s16 %0, %1, %2;")
OP("abs.s16", 16, I16, NO, NO, NO, "abs.s16 %0, %1;")
OP("neg.s16", 16, I16, NO, NO, NO, "neg.s16 %0, %1;")
OP("mul.wide.s16", 32, I16, I16, NO, NO, "mul.wide.s16 %0, %1, %2;")
OP("mad.wide.s16", 32, I16, I16, I32, NO, "mad.wide.s16 %0, %1, %2, %3;")
OP("shr.s16", 16, I16, SHIFT, NO, NO, "shr.s16 %0, %1, %2;")
OP("setp.lt.s16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.lt.s16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.le.s16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.le.s16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gt.s16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.gt.s16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ge.s16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.ge.s16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("add.u16", 16, I16, I16, NO, NO, "add.u16 %0, %1, %2;")
OP("sub.u16", 16, I16, I16, NO, NO, "sub.u16 %0, %1, %2;")
OP("mul.lo.u16", 16, I16, I16, NO, NO, "mul.lo.u16 %0, %1, %2;")
OP("mul.hi.u16", 16, I16, I16, NO, NO, "mul.hi.u16 %0, %1, %2;")
OP("min.u16", 16, I16, I16, NO, NO, "min.u16 %0, %1, %2;")
OP("max.u16", 16, I16, I16, NO, NO, "max.u16 %0, %1, %2;")
OP("mad.lo.u16", 16, I16, I16, I16, NO, "mad.lo.u16 %0, %1, %2, %3;")
OP("mad.hi.u16", 16, I16, I16, I16, NO, "mad.hi.u16 %0, %1, %2, %3;")
OP("sad.u16", 16, I16, I16, I16, NO, "sad.u16 %0, %1, %2, %3;")
OP("div.u16", 16, I16, DIV16, NO, NO, "div.u16 %0, %1, %2;")
OP("rem.u16", 16, I16, DIV16, NO, NO, "rem.u16 %0, %1, %2;")
OP("mul.wide.u16", 32, I16, I16, NO, NO, "mul.wide.u16 %0, %1, %2;")
OP("mad.wide.u16", 32, I16, I16, I32, NO, "mad.wide.u16 %0, %1, %2, %3;")
OP("shr.u16", 16, I16, SHIFT, NO, NO, "shr.u16 %0, %1, %2;")
OP("setp.eq.u16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.eq.u16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ne.u16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.ne.u16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.lo.u16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.lo.u16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ls.u16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.ls.u16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.hi.u16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.hi.u16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.hs.u16", 32, I16, I16, NO, NO,
   "{ .reg .pred p; setp.hs.u16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("and.b16", 16, I16, I16, NO, NO, "and.b16 %0, %1, %2;")
OP("or.b16", 16, I16, I16, NO, NO, "or.b16 %0, %1, %2;")
OP("xor.b16", 16, I16, I16, NO, NO, "xor.b16 %0, %1, %2;")
OP("not.b16", 16, I16, NO, NO, NO, "not.b16 %0, %1;")
OP("cnot.b16", 16, I16, NO, NO, NO, "cnot.b16 %0, %1;")
OP("shl.b16", 16, I16, SHIFT, NO, NO, "shl.b16 %0, %1, %2;")
OP("slct.b16.s32", 16, I16, I16, I32, NO, "slct.b16.s32 %0, %1, %2, %3;")
OP("add.s32", 32, I32, I32, NO, NO, "add.s32 %0, %1, %2;")
OP("sub.s32", 32, I32, I32, NO, NO, "sub.s32 %0, %1, %2;")
OP("mul.lo.s32", 32, I32, I32, NO, NO, "mul.lo.s32 %0, %1, %2;")
OP("mul.hi.s32", 32, I32, I32, NO, NO, "mul.hi.s32 %0, %1, %2;")
OP("min.s32", 32, I32, I32, NO, NO, "min.s32 %0, %1, %2;")
OP("max.s32", 32, I32, I32, NO, NO, "max.s32 %0, %1, %2;")
OP("mad.lo.s32", 32, I32, I32, I32, NO, "mad.lo.s32 %0, %1, %2, %3;")
OP("mad.hi.s32", 32, I32, I32, I32, NO, "mad.hi.s32 %0, %1, %2, %3;")
OP("sad.s32", 32, I32, I32, I32, NO, "sad.s32 %0, %1, %2, %3;")
OP("div.s32", 32, I32, DIV32, NO, NO, "div.s32 %0, %1, %2;")
OP("rem.s32", 32, I32, DIV32, NO, NO, "rem.s32 %0, %1, %2;")
OP("abs.s32", 32, I32, NO, NO, NO, "abs.s32 %0, %1;")
OP("neg.s32", 32, I32, NO, NO, NO, "neg.s32 %0, %1;")
OP("mul.wide.s32", 64, I32, I32, NO, NO, "mul.wide.s32 %0, %1, %2;")
OP("mad.wide.s32", 64, I32, I32, I64, NO, "mad.wide.s32 %0, %1, %2, %3;")
OP("shr.s32", 32, I32, SHIFT, NO, NO, "shr.s32 %0, %1, %2;")
OP("setp.lt.s32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.lt.s32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.le.s32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.le.s32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gt.s32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.gt.s32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ge.s32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.ge.s32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("bfind.s32", 32, I32, NO, NO, NO, "bfind.s32 %0, %1;")
OP("bfind.shiftamt.s32", 32, I32, NO, NO, NO, "bfind.shiftamt.s32 %0, %1;")
OP("bfe.s32", 32, I32, POS, POS, NO, "bfe.s32 %0, %1, %2, %3;")
OP("add.u32", 32, I32, I32, NO, NO, "add.u32 %0, %1, %2;")
OP("sub.u32", 32, I32, I32, NO, NO, "sub.u32 %0, %1, %2;")
OP("mul.lo.u32", 32, I32, I32, NO, NO, "mul.lo.u32 %0, %1, %2;")
OP("mul.hi.u32", 32, I32, I32, NO, NO, "mul.hi.u32 %0, %1, %2;")
OP("min.u32", 32, I32, I32, NO, NO, "min.u32 %0, %1, %2;")
OP("max.u32", 32, I32, I32, NO, NO, "max.u32 %0, %1, %2;")
OP("mad.lo.u32", 32, I32, I32, I32, NO, "mad.lo.u32 %0, %1, %2, %3;")
OP("mad.hi.u32", 32, I32, I32, I32, NO, "mad.hi.u32 %0, %1, %2, %3;")
OP("sad.u32", 32, I32, I32, I32, NO, "sad.u32 %0, %1, %2, %3;")
OP("div.u32", 32, I32, DIV32, NO, NO, "div.u32 %0, %1, %2;")
OP("rem.u32", 32, I32, DIV32, NO, NO, "rem.u32 %0, %1, %2;")
OP("mul.wide.u32", 64, I32, I32, NO, NO, "mul.wide.u32 %0, %1, %2;")
OP("mad.wide.u32", 64, I32, I32, I64, NO, "mad.wide.u32 %0, %1, %2, %3;")
OP("shr.u32", 32, I32, SHIFT, NO, NO, "shr.u32 %0, %1, %2;")
OP("setp.eq.u32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.eq.u32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ne.u32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.ne.u32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.lo.u32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.lo.u32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ls.u32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.ls.u32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.hi.u32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.hi.u32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.hs.u32", 32, I32, I32, NO, NO,
   "{ .reg .pred p; setp.hs.u32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("bfind.u32", 32, I32, NO, NO, NO, "bfind.u32 %0, %1;")
OP("bfind.shiftamt.u32", 32, I32, NO, NO, NO, "bfind.shiftamt.u32 %0, %1;")
OP("bfe.u32", 32, I32, POS, POS, NO, "bfe.u32 %0, %1, %2, %3;")
OP("and.b32", 32, I32, I32, NO, NO, "and.b32 %0, %1, %2;")
OP("or.b32", 32, I32, I32, NO, NO, "or.b32 %0, %1, %2;")
OP("xor.b32", 32, I32, I32, NO, NO, "xor.b32 %0, %1, %2;")
OP("not.b32", 32, I32, NO, NO, NO, "not.b32 %0, %1;")
OP("cnot.b32", 32, I32, NO, NO, NO, "cnot.b32 %0, %1;")
OP("shl.b32", 32, I32, SHIFT, NO, NO, "shl.b32 %0, %1, %2;")
OP("slct.b32.s32", 32, I32, I32, I32, NO, "slct.b32.s32 %0, %1, %2, %3;")
OP("popc.b32", 32, I32, NO, NO, NO, "popc.b32 %0, %1;")
OP("clz.b32", 32, I32, NO, NO, NO, "clz.b32 %0, %1;")
OP("brev.b32", 32, I32, NO, NO, NO, "brev.b32 %0, %1;")
OP("bfi.b32", 32, I32, I32, POS, POS, "bfi.b32 %0, %1, %2, %3, %4;")
OP("add.s64", 64, I64, I64, NO, NO, "add.s64 %0, %1, %2;")
OP("sub.s64", 64, I64, I64, NO, NO, "sub.s64 %0, %1, %2;")
OP("mul.lo.s64", 64, I64, I64, NO, NO, "mul.lo.s64 %0, %1, %2;")
OP("mul.hi.s64", 64, I64, I64, NO, NO, "mul.hi.s64 %0, %1, %2;")
OP("min.s64", 64, I64, I64, NO, NO, "min.s64 %0, %1, %2;")
OP("max.s64", 64, I64, I64, NO, NO, "max.s64 %0, %1, %2;")
OP("mad.lo.s64", 64, I64, I64, I64, NO, "mad.lo.s64 %0, %1, %2, %3;")
OP("mad.hi.s64", 64, I64, I64, I64, NO, "mad.hi.s64 %0, %1, %2, %3;")
OP("sad.s64", 64, I64, I64, I64, NO, "sad.s64 %0, %1, %2, %3;")
OP("div.s64", 64, I64, DIV64, NO, NO, "div.s64 %0, %1, %2;")
OP("rem.s64", 64, I64, DIV64, NO, NO, "rem.s64 %0, %1, %2;")
OP("abs.s64", 64, I64, NO, NO, NO, "abs.s64 %0, %1;")
OP("neg.s64", 64, I64, NO, NO, NO, "neg.s64 %0, %1;")
OP("shr.s64", 64, I64, SHIFT, NO, NO, "shr.s64 %0, %1, %2;")
OP("setp.lt.s64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.lt.s64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.le.s64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.le.s64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gt.s64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.gt.s64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ge.s64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.ge.s64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("bfind.s64", 32, I64, NO, NO, NO, "bfind.s64 %0, %1;")
OP("bfind.shiftamt.s64", 32, I64, NO, NO, NO, "bfind.shiftamt.s64 %0, %1;")
OP("bfe.s64", 64, I64, POS, POS, NO, "bfe.s64 %0, %1, %2, %3;")
OP("add.u64", 64, I64, I64, NO, NO, "add.u64 %0, %1, %2;")
OP("sub.u64", 64, I64, I64, NO, NO, "sub.u64 %0, %1, %2;")
OP("mul.lo.u64", 64, I64, I64, NO, NO, "mul.lo.u64 %0, %1, %2;")
OP("mul.hi.u64", 64, I64, I64, NO, NO, "mul.hi.u64 %0, %1, %2;")
OP("min.u64", 64, I64, I64, NO, NO, "min.u64 %0, %1, %2;")
OP("max.u64", 64, I64, I64, NO, NO, "max.u64 %0, %1, %2;")
OP("mad.lo.u64", 64, I64, I64, I64, NO, "mad.lo.u64 %0, %1, %2, %3;")
OP("mad.hi.u64", 64, I64, I64, I64, NO, "mad.hi.u64 %0, %1, %2, %3;")
OP("sad.u64", 64, I64, I64, I64, NO, "sad.u64 %0, %1, %2, %3;")
OP("div.u64", 64, I64, DIV64, NO, NO, "div.u64 %0, %1, %2;")
OP("rem.u64", 64, I64, DIV64, NO, NO, "rem.u64 %0, %1, %2;")
OP("shr.u64", 64, I64, SHIFT, NO, NO, "shr.u64 %0, %1, %2;")
OP("setp.eq.u64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.eq.u64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ne.u64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.ne.u64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.lo.u64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.lo.u64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ls.u64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.ls.u64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.hi.u64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.hi.u64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.hs.u64", 32, I64, I64, NO, NO,
   "{ .reg .pred p; setp.hs.u64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("bfind.u64", 32, I64, NO, NO, NO, "bfind.u64 %0, %1;")
OP("bfind.shiftamt.u64", 32, I64, NO, NO, NO, "bfind.shiftamt.u64 %0, %1;")
OP("bfe.u64", 64, I64, POS, POS, NO, "bfe.u64 %0, %1, %2, %3;")
OP("and.b64", 64, I64, I64, NO, NO, "and.b64 %0, %1, %2;")
OP("or.b64", 64, I64, I64, NO, NO, "or.b64 %0, %1, %2;")
OP("xor.b64", 64, I64, I64, NO, NO, "xor.b64 %0, %1, %2;")
OP("not.b64", 64, I64, NO, NO, NO, "not.b64 %0, %1;")
OP("cnot.b64", 64, I64, NO, NO, NO, "cnot.b64 %0, %1;")
OP("shl.b64", 64, I64, SHIFT, NO, NO, "shl.b64 %0, %1, %2;")
OP("slct.b64.s32", 64, I64, I64, I32, NO, "slct.b64.s32 %0, %1, %2, %3;")
OP("popc.b64", 32, I64, NO, NO, NO, "popc.b64 %0, %1;")
OP("clz.b64", 32, I64, NO, NO, NO, "clz.b64 %0, %1;")
OP("brev.b64", 64, I64, NO, NO, NO, "brev.b64 %0, %1;")
OP("bfi.b64", 64, I64, I64, POS, POS, "bfi.b64 %0, %1, %2, %3, %4;")
OP("add.sat.s32", 32, I32, I32, NO, NO, "add.sat.s32 %0, %1, %2;")
OP("sub.sat.s32", 32, I32, I32, NO, NO, "sub.sat.s32 %0, %1, %2;")
OP("mul24.lo.s32", 32, I32, I32, NO, NO, "mul24.lo.s32 %0, %1, %2;")
OP("mul24.lo.u32", 32, I32, I32, NO, NO, "mul24.lo.u32 %0, %1, %2;")
OP("mul24.hi.s32", 32, I32, I32, NO, NO, "mul24.hi.s32 %0, %1, %2;")
OP("mul24.hi.u32", 32, I32, I32, NO, NO, "mul24.hi.u32 %0, %1, %2;")
OP("min.relu.s32", 32, I32, I32, NO, NO, "min.relu.s32 %0, %1, %2;")
OP("min.s16x2", 32, I32, I32, NO, NO, "min.s16x2 %0, %1, %2;")
OP("min.u16x2", 32, I32, I32, NO, NO, "min.u16x2 %0, %1, %2;")
OP("min.relu.s16x2", 32, I32, I32, NO, NO, "min.relu.s16x2 %0, %1, %2;")
OP("max.relu.s32", 32, I32, I32, NO, NO, "max.relu.s32 %0, %1, %2;")
OP("max.s16x2", 32, I32, I32, NO, NO, "max.s16x2 %0, %1, %2;")
OP("max.u16x2", 32, I32, I32, NO, NO, "max.u16x2 %0, %1, %2;")
OP("max.relu.s16x2", 32, I32, I32, NO, NO, "max.relu.s16x2 %0, %1, %2;")
OP("add.s16x2", 32, I32, I32, NO, NO, "add.s16x2 %0, %1, %2;")
OP("add.u16x2", 32, I32, I32, NO, NO, "add.u16x2 %0, %1, %2;")
OP("set.lt.u32.s32", 32, I32, I32, NO, NO, "set.lt.u32.s32 %0, %1, %2;")
OP("set.hs.f32.u32", 32, I32, I32, NO, NO, "set.hs.f32.u32 %0, %1, %2;")
OP("mad.hi.sat.s32", 32, I32, I32, I32, NO, "mad.hi.sat.s32 %0, %1, %2, %3;")
OP("mad24.hi.sat.s32", 32, I32, I32, I32, NO, "mad24.hi.sat.s32 %0, %1, %2, %3;")
OP("mad24.lo.s32", 32, I32, I32, I32, NO, "mad24.lo.s32 %0, %1, %2, %3;")
OP("mad24.lo.u32", 32, I32, I32, I32, NO, "mad24.lo.u32 %0, %1, %2, %3;")
OP("mad24.hi.s32", 32, I32, I32, I32, NO, "mad24.hi.s32 %0, %1, %2, %3;")
OP("mad24.hi.u32", 32, I32, I32, I32, NO, "mad24.hi.u32 %0, %1, %2, %3;")
OP("dp4a.s32.s32", 32, I32, I32, I32, NO, "dp4a.s32.s32 %0, %1, %2, %3;")
OP("dp4a.s32.u32", 32, I32, I32, I32, NO, "dp4a.s32.u32 %0, %1, %2, %3;")
OP("dp4a.u32.s32", 32, I32, I32, I32, NO, "dp4a.u32.s32 %0, %1, %2, %3;")
OP("dp4a.u32.u32", 32, I32, I32, I32, NO, "dp4a.u32.u32 %0, %1, %2, %3;")
OP("dp2a.lo.s32.s32", 32, I32, I32, I32, NO, "dp2a.lo.s32.s32 %0, %1, %2, %3;")
OP("dp2a.lo.s32.u32", 32, I32, I32, I32, NO, "dp2a.lo.s32.u32 %0, %1, %2, %3;")
OP("dp2a.lo.u32.s32", 32, I32, I32, I32, NO, "dp2a.lo.u32.s32 %0, %1, %2, %3;")
OP("dp2a.lo.u32.u32", 32, I32, I32, I32, NO, "dp2a.lo.u32.u32 %0, %1, %2, %3;")
OP("dp2a.hi.s32.s32", 32, I32, I32, I32, NO, "dp2a.hi.s32.s32 %0, %1, %2, %3;")
OP("dp2a.hi.s32.u32", 32, I32, I32, I32, NO, "dp2a.hi.s32.u32 %0, %1, %2, %3;")
OP("dp2a.hi.u32.s32", 32, I32, I32, I32, NO, "dp2a.hi.u32.s32 %0, %1, %2, %3;")
OP("dp2a.hi.u32.u32", 32, I32, I32, I32, NO, "dp2a.hi.u32.u32 %0, %1, %2, %3;")
OP("prmt.b32", 32, I32, I32, I32, NO, "prmt.b32 %0, %1, %2, %3;")
OP("prmt.b32.f4e", 32, I32, I32, I32, NO, "prmt.b32.f4e %0, %1, %2, %3;")
OP("prmt.b32.b4e", 32, I32, I32, I32, NO, "prmt.b32.b4e %0, %1, %2, %3;")
OP("prmt.b32.rc8", 32, I32, I32, I32, NO, "prmt.b32.rc8 %0, %1, %2, %3;")
OP("prmt.b32.ecl", 32, I32, I32, I32, NO, "prmt.b32.ecl %0, %1, %2, %3;")
OP("prmt.b32.ecr", 32, I32, I32, I32, NO, "prmt.b32.ecr %0, %1, %2, %3;")
OP("prmt.b32.rc16", 32, I32, I32, I32, NO, "prmt.b32.rc16 %0, %1, %2, %3;")
OP("vabsdiff4.u32.u32.u32.add", 32, I32, I32, I32, NO, "vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;")
OP("vabsdiff4.u32.u32.u32", 32, I32, I32, I32, NO, "vabsdiff4.u32.u32.u32 %0, %1, %2, %3;")
OP("vabsdiff.u32.u32.u32.add", 32, I32, I32, I32, NO, "vabsdiff.u32.u32.u32.add %0, %1, %2, %3;")
OP("shf.l.wrap.b32", 32, I32, I32, SHIFT, NO, "shf.l.wrap.b32 %0, %1, %2, %3;")
OP("shf.l.clamp.b32", 32, I32, I32, SHIFT, NO, "shf.l.clamp.b32 %0, %1, %2, %3;")
OP("shf.r.wrap.b32", 32, I32, I32, SHIFT, NO, "shf.r.wrap.b32 %0, %1, %2, %3;")
OP("shf.r.clamp.b32", 32, I32, I32, SHIFT, NO, "shf.r.clamp.b32 %0, %1, %2, %3;")
OP("szext.wrap.s32", 32, I32, POS, NO, NO, "szext.wrap.s32 %0, %1, %2;")
OP("szext.wrap.u32", 32, I32, POS, NO, NO, "szext.wrap.u32 %0, %1, %2;")
OP("szext.clamp.s32", 32, I32, POS, NO, NO, "szext.clamp.s32 %0, %1, %2;")
OP("szext.clamp.u32", 32, I32, POS, NO, NO, "szext.clamp.u32 %0, %1, %2;")
OP("bmsk.wrap.b32", 32, POS, POS, NO, NO, "bmsk.wrap.b32 %0, %1, %2;")
OP("bmsk.clamp.b32", 32, POS, POS, NO, NO, "bmsk.clamp.b32 %0, %1, %2;")
OP("fns.b32", 32, I32, LANE, STEP, NO, "fns.b32 %0, %1, %2, %3;")
OP("lop3.b32/0x74", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0x74;")
OP("lop3.b32/0xde", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0xde;")
OP("lop3.b32/0x90", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0x90;")
OP("lop3.b32/0xdc", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0xdc;")
OP("lop3.b32/0xed", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0xed;")
OP("lop3.b32/0xc8", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0xc8;")
OP("lop3.b32/0x78", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0x78;")
OP("lop3.b32/0x83", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0x83;")
OP("lop3.b32/0xdb", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0xdb;")
OP("lop3.b32/0x97", 32, I32, I32, I32, NO, "lop3.b32 %0, %1, %2, %3, 0x97;")
OP("prmt.b32/0x613a", 32, I32, I32, NO, NO, "prmt.b32 %0, %1, %2, 0x613a;")
OP("prmt.b32/0x5e8b", 32, I32, I32, NO, NO, "prmt.b32 %0, %1, %2, 0x5e8b;")
OP("prmt.b32/0xf397", 32, I32, I32, NO, NO, "prmt.b32 %0, %1, %2, 0xf397;")
OP("prmt.b32/0x5f52", 32, I32, I32, NO, NO, "prmt.b32 %0, %1, %2, 0x5f52;")
OP("div.s32/imm-3087", 32, I32, NO, NO, NO, "div.s32 %0, %1, -3087;")
OP("rem.s32/imm-4649", 32, I32, NO, NO, NO, "rem.s32 %0, %1, -4649;")
OP("div.u32/imm26533", 32, I32, NO, NO, NO, "div.u32 %0, %1, 26533;")
OP("rem.u64/imm29178", 64, I64, NO, NO, NO, "rem.u64 %0, %1, 29178;")
OP("div.s64/imm22725", 64, I64, NO, NO, NO, "div.s64 %0, %1, 22725;")
OP("mul.hi.s64/imm19514", 64, I64, NO, NO, NO, "mul.hi.s64 %0, %1, 19514;")
OP("add.s16/imm14846", 16, I16, NO, NO, NO, "add.s16 %0, %1, 14846;")
OP("and.b64/imm20173", 64, I64, NO, NO, NO, "and.b64 %0, %1, 20173;")
OP("setp.lt.and.s32/two", 32, I32, I32, I32, NO,
   "{ .reg .pred p, q, c; .reg .b32 t; setp.lt.s32 c, %3, 0; setp.lt.and.s32 p|q, %1, %2, !c; "
   "selp.u32 t, 2, 0, q; @p or.b32 t, t, 1; mov.b32 %0, t; }")
OP("setp.lt.or.s32/two", 32, I32, I32, I32, NO,
   "{ .reg .pred p, q, c; .reg .b32 t; setp.lt.s32 c, %3, 0; setp.lt.or.s32 p|q, %1, %2, !c; "
   "selp.u32 t, 2, 0, q; @p or.b32 t, t, 1; mov.b32 %0, t; }")
OP("setp.lt.xor.s32/two", 32, I32, I32, I32, NO,
   "{ .reg .pred p, q, c; .reg .b32 t; setp.lt.s32 c, %3, 0; setp.lt.xor.s32 p|q, %1, %2, !c; "
   "selp.u32 t, 2, 0, q; @p or.b32 t, t, 1; mov.b32 %0, t; }")
OP("add.cc.u32/chain", 32, I32, I32, I32, I32,
   "{ .reg .b32 x, y, z; add.cc.u32 x, %1, %2; addc.cc.u32 y, %3, %4; addc.u32 z, 0, 0; mad.lo.u32 "
   "y, z, 77, y; mad.lo.u32 %0, y, 1001, x; }")
OP("sub.cc.u32/chain", 32, I32, I32, I32, I32,
   "{ .reg .b32 x, y, z; sub.cc.u32 x, %1, %2; subc.cc.u32 y, %3, %4; subc.u32 z, 0, 0; mad.lo.u32 "
   "y, z, 77, y; mad.lo.u32 %0, y, 1001, x; }")
OP("mad.lo.cc.u32/chain", 32, I32, I32, I32, I32,
   "{ .reg .b32 x, y, z; mad.lo.cc.u32 x, %1, %2, %3; madc.hi.cc.u32 y, %1, %2, %4; addc.u32 z, 0, "
   "0; mad.lo.u32 y, z, 77, y; mad.lo.u32 %0, y, 1001, x; }")
OP("mad.hi.cc.u32/chain", 32, I32, I32, I32, I32,
   "{ .reg .b32 x, y, z; mad.hi.cc.u32 x, %1, %2, %3; madc.lo.cc.u32 y, %2, %3, %4; madc.lo.u32 z, "
   "%1, %4, 0; mad.lo.u32 y, z, 77, y; mad.lo.u32 %0, y, 1001, x; }")
OP("add.cc.s32/chain", 32, I32, I32, I32, I32,
   "{ .reg .b32 x, y, z; add.cc.s32 x, %1, %2; addc.cc.s32 y, %3, %4; addc.s32 z, 0, 0; mad.lo.s32 "
   "y, z, 77, y; mad.lo.s32 %0, y, 1001, x; }")
OP("sub.cc.s32/chain", 32, I32, I32, I32, I32,
   "{ .reg .b32 x, y, z; sub.cc.s32 x, %1, %2; subc.cc.s32 y, %3, %4; subc.s32 z, 0, 0; mad.lo.s32 "
   "y, z, 77, y; mad.lo.s32 %0, y, 1001, x; }")
OP("mad.lo.cc.s32/chain", 32, I32, I32, I32, I32,
   "{ .reg .b32 x, y, z; mad.lo.cc.s32 x, %1, %2, %3; madc.hi.cc.s32 y, %1, %2, %4; addc.s32 z, 0, "
   "0; mad.lo.s32 y, z, 77, y; mad.lo.s32 %0, y, 1001, x; }")
OP("mad.hi.cc.s32/chain", 32, I32, I32, I32, I32,
   "{ .reg .b32 x, y, z; mad.hi.cc.s32 x, %1, %2, %3; madc.lo.cc.s32 y, %2, %3, %4; madc.lo.s32 z, "
   "%1, %4, 0; mad.lo.s32 y, z, 77, y; mad.lo.s32 %0, y, 1001, x; }")
OP("add.cc.u64/chain", 64, I64, I64, I64, I64,
   "{ .reg .b64 x, y, z; add.cc.u64 x, %1, %2; addc.cc.u64 y, %3, %4; addc.u64 z, 0, 0; mad.lo.u64 "
   "y, z, 77, y; mad.lo.u64 %0, y, 1001, x; }")
OP("sub.cc.u64/chain", 64, I64, I64, I64, I64,
   "{ .reg .b64 x, y, z; sub.cc.u64 x, %1, %2; subc.cc.u64 y, %3, %4; subc.u64 z, 0, 0; mad.lo.u64 "
   "y, z, 77, y; mad.lo.u64 %0, y, 1001, x; }")
OP("mad.lo.cc.u64/chain", 64, I64, I64, I64, I64,
   "{ .reg .b64 x, y, z; mad.lo.cc.u64 x, %1, %2, %3; madc.hi.cc.u64 y, %1, %2, %4; addc.u64 z, 0, "
   "0; mad.lo.u64 y, z, 77, y; mad.lo.u64 %0, y, 1001, x; }")
OP("mad.hi.cc.u64/chain", 64, I64, I64, I64, I64,
   "{ .reg .b64 x, y, z; mad.hi.cc.u64 x, %1, %2, %3; madc.lo.cc.u64 y, %2, %3, %4; madc.lo.u64 z, "
   "%1, %4, 0; mad.lo.u64 y, z, 77, y; mad.lo.u64 %0, y, 1001, x; }")
OP("add.cc.s64/chain", 64, I64, I64, I64, I64,
   "{ .reg .b64 x, y, z; add.cc.s64 x, %1, %2; addc.cc.s64 y, %3, %4; addc.s64 z, 0, 0; mad.lo.s64 "
   "y, z, 77, y; mad.lo.s64 %0, y, 1001, x; }")
OP("sub.cc.s64/chain", 64, I64, I64, I64, I64,
   "{ .reg .b64 x, y, z; sub.cc.s64 x, %1, %2; subc.cc.s64 y, %3, %4; subc.s64 z, 0, 0; mad.lo.s64 "
   "y, z, 77, y; mad.lo.s64 %0, y, 1001, x; }")
OP("mad.lo.cc.s64/chain", 64, I64, I64, I64, I64,
   "{ .reg .b64 x, y, z; mad.lo.cc.s64 x, %1, %2, %3; madc.hi.cc.s64 y, %1, %2, %4; addc.s64 z, 0, "
   "0; mad.lo.s64 y, z, 77, y; mad.lo.s64 %0, y, 1001, x; }")
OP("mad.hi.cc.s64/chain", 64, I64, I64, I64, I64,
   "{ .reg .b64 x, y, z; mad.hi.cc.s64 x, %1, %2, %3; madc.lo.cc.s64 y, %2, %3, %4; madc.lo.s64 z, "
   "%1, %4, 0; mad.lo.s64 y, z, 77, y; mad.lo.s64 %0, y, 1001, x; }")
OP("add.rn.f32", 32, F32, F32, NO, NO, "add.rn.f32 %0, %1, %2;")
OP("add.rn.sat.f32", 32, F32, F32, NO, NO, "add.rn.sat.f32 %0, %1, %2;")
OP("add.rn.ftz.f32", 32, F32, F32, NO, NO, "add.rn.ftz.f32 %0, %1, %2;")
OP("add.rn.ftz.sat.f32", 32, F32, F32, NO, NO, "add.rn.ftz.sat.f32 %0, %1, %2;")
OP("add.rz.f32", 32, F32, F32, NO, NO, "add.rz.f32 %0, %1, %2;")
OP("add.rz.sat.f32", 32, F32, F32, NO, NO, "add.rz.sat.f32 %0, %1, %2;")
OP("add.rz.ftz.f32", 32, F32, F32, NO, NO, "add.rz.ftz.f32 %0, %1, %2;")
OP("add.rz.ftz.sat.f32", 32, F32, F32, NO, NO, "add.rz.ftz.sat.f32 %0, %1, %2;")
OP("add.rm.f32", 32, F32, F32, NO, NO, "add.rm.f32 %0, %1, %2;")
OP("add.rm.sat.f32", 32, F32, F32, NO, NO, "add.rm.sat.f32 %0, %1, %2;")
OP("add.rm.ftz.f32", 32, F32, F32, NO, NO, "add.rm.ftz.f32 %0, %1, %2;")
OP("add.rm.ftz.sat.f32", 32, F32, F32, NO, NO, "add.rm.ftz.sat.f32 %0, %1, %2;")
OP("add.rp.f32", 32, F32, F32, NO, NO, "add.rp.f32 %0, %1, %2;")
OP("add.rp.sat.f32", 32, F32, F32, NO, NO, "add.rp.sat.f32 %0, %1, %2;")
OP("add.rp.ftz.f32", 32, F32, F32, NO, NO, "add.rp.ftz.f32 %0, %1, %2;")
OP("add.rp.ftz.sat.f32", 32, F32, F32, NO, NO, "add.rp.ftz.sat.f32 %0, %1, %2;")
OP("sub.rn.f32", 32, F32, F32, NO, NO, "sub.rn.f32 %0, %1, %2;")
OP("sub.rn.sat.f32", 32, F32, F32, NO, NO, "sub.rn.sat.f32 %0, %1, %2;")
OP("sub.rn.ftz.f32", 32, F32, F32, NO, NO, "sub.rn.ftz.f32 %0, %1, %2;")
OP("sub.rn.ftz.sat.f32", 32, F32, F32, NO, NO, "sub.rn.ftz.sat.f32 %0, %1, %2;")
OP("sub.rz.f32", 32, F32, F32, NO, NO, "sub.rz.f32 %0, %1, %2;")
OP("sub.rz.sat.f32", 32, F32, F32, NO, NO, "sub.rz.sat.f32 %0, %1, %2;")
OP("sub.rz.ftz.f32", 32, F32, F32, NO, NO, "sub.rz.ftz.f32 %0, %1, %2;")
OP("sub.rz.ftz.sat.f32", 32, F32, F32, NO, NO, "sub.rz.ftz.sat.f32 %0, %1, %2;")
OP("sub.rm.f32", 32, F32, F32, NO, NO, "sub.rm.f32 %0, %1, %2;")
OP("sub.rm.sat.f32", 32, F32, F32, NO, NO, "sub.rm.sat.f32 %0, %1, %2;")
OP("sub.rm.ftz.f32", 32, F32, F32, NO, NO, "sub.rm.ftz.f32 %0, %1, %2;")
OP("sub.rm.ftz.sat.f32", 32, F32, F32, NO, NO, "sub.rm.ftz.sat.f32 %0, %1, %2;")
OP("sub.rp.f32", 32, F32, F32, NO, NO, "sub.rp.f32 %0, %1, %2;")
OP("sub.rp.sat.f32", 32, F32, F32, NO, NO, "sub.rp.sat.f32 %0, %1, %2;")
OP("sub.rp.ftz.f32", 32, F32, F32, NO, NO, "sub.rp.ftz.f32 %0, %1, %2;")
OP("sub.rp.ftz.sat.f32", 32, F32, F32, NO, NO, "sub.rp.ftz.sat.f32 %0, %1, %2;")
OP("mul.rn.f32", 32, F32, F32, NO, NO, "mul.rn.f32 %0, %1, %2;")
OP("mul.rn.sat.f32", 32, F32, F32, NO, NO, "mul.rn.sat.f32 %0, %1, %2;")
OP("mul.rn.ftz.f32", 32, F32, F32, NO, NO, "mul.rn.ftz.f32 %0, %1, %2;")
OP("mul.rn.ftz.sat.f32", 32, F32, F32, NO, NO, "mul.rn.ftz.sat.f32 %0, %1, %2;")
OP("mul.rz.f32", 32, F32, F32, NO, NO, "mul.rz.f32 %0, %1, %2;")
OP("mul.rz.sat.f32", 32, F32, F32, NO, NO, "mul.rz.sat.f32 %0, %1, %2;")
OP("mul.rz.ftz.f32", 32, F32, F32, NO, NO, "mul.rz.ftz.f32 %0, %1, %2;")
OP("mul.rz.ftz.sat.f32", 32, F32, F32, NO, NO, "mul.rz.ftz.sat.f32 %0, %1, %2;")
OP("mul.rm.f32", 32, F32, F32, NO, NO, "mul.rm.f32 %0, %1, %2;")
OP("mul.rm.sat.f32", 32, F32, F32, NO, NO, "mul.rm.sat.f32 %0, %1, %2;")
OP("mul.rm.ftz.f32", 32, F32, F32, NO, NO, "mul.rm.ftz.f32 %0, %1, %2;")
OP("mul.rm.ftz.sat.f32", 32, F32, F32, NO, NO, "mul.rm.ftz.sat.f32 %0, %1, %2;")
OP("mul.rp.f32", 32, F32, F32, NO, NO, "mul.rp.f32 %0, %1, %2;")
OP("mul.rp.sat.f32", 32, F32, F32, NO, NO, "mul.rp.sat.f32 %0, %1, %2;")
OP("mul.rp.ftz.f32", 32, F32, F32, NO, NO, "mul.rp.ftz.f32 %0, %1, %2;")
OP("mul.rp.ftz.sat.f32", 32, F32, F32, NO, NO, "mul.rp.ftz.sat.f32 %0, %1, %2;")
OP("div.rn.f32", 32, F32, F32, NO, NO, "div.rn.f32 %0, %1, %2;")
OP("div.rn.ftz.f32", 32, F32, F32, NO, NO, "div.rn.ftz.f32 %0, %1, %2;")
OP("div.rz.f32", 32, F32, F32, NO, NO, "div.rz.f32 %0, %1, %2;")
OP("div.rz.ftz.f32", 32, F32, F32, NO, NO, "div.rz.ftz.f32 %0, %1, %2;")
OP("div.rm.f32", 32, F32, F32, NO, NO, "div.rm.f32 %0, %1, %2;")
OP("div.rm.ftz.f32", 32, F32, F32, NO, NO, "div.rm.ftz.f32 %0, %1, %2;")
OP("div.rp.f32", 32, F32, F32, NO, NO, "div.rp.f32 %0, %1, %2;")
OP("div.rp.ftz.f32", 32, F32, F32, NO, NO, "div.rp.ftz.f32 %0, %1, %2;")
OP("min.f32", 32, F32, F32, NO, NO, "min.f32 %0, %1, %2;")
OP("min.xorsign.abs.f32", 32, F32, F32, NO, NO, "min.xorsign.abs.f32 %0, %1, %2;")
OP("min.NaN.f32", 32, F32, F32, NO, NO, "min.NaN.f32 %0, %1, %2;")
OP("min.NaN.xorsign.abs.f32", 32, F32, F32, NO, NO, "min.NaN.xorsign.abs.f32 %0, %1, %2;")
OP("min.ftz.f32", 32, F32, F32, NO, NO, "min.ftz.f32 %0, %1, %2;")
OP("min.ftz.xorsign.abs.f32", 32, F32, F32, NO, NO, "min.ftz.xorsign.abs.f32 %0, %1, %2;")
OP("min.ftz.NaN.f32", 32, F32, F32, NO, NO, "min.ftz.NaN.f32 %0, %1, %2;")
OP("min.ftz.NaN.xorsign.abs.f32", 32, F32, F32, NO, NO, "min.ftz.NaN.xorsign.abs.f32 %0, %1, %2;")
OP("max.f32", 32, F32, F32, NO, NO, "max.f32 %0, %1, %2;")
OP("max.xorsign.abs.f32", 32, F32, F32, NO, NO, "max.xorsign.abs.f32 %0, %1, %2;")
OP("max.NaN.f32", 32, F32, F32, NO, NO, "max.NaN.f32 %0, %1, %2;")
OP("max.NaN.xorsign.abs.f32", 32, F32, F32, NO, NO, "max.NaN.xorsign.abs.f32 %0, %1, %2;")
OP("max.ftz.f32", 32, F32, F32, NO, NO, "max.ftz.f32 %0, %1, %2;")
OP("max.ftz.xorsign.abs.f32", 32, F32, F32, NO, NO, "max.ftz.xorsign.abs.f32 %0, %1, %2;")
OP("max.ftz.NaN.f32", 32, F32, F32, NO, NO, "max.ftz.NaN.f32 %0, %1, %2;")
OP("max.ftz.NaN.xorsign.abs.f32", 32, F32, F32, NO, NO, "max.ftz.NaN.xorsign.abs.f32 %0, %1, %2;")
OP("copysign.f32", 32, F32, F32, NO, NO, "copysign.f32 %0, %1, %2;")
OP("fma.rn.f32", 32, F32, F32, F32, NO, "fma.rn.f32 %0, %1, %2, %3;")
OP("fma.rn.sat.f32", 32, F32, F32, F32, NO, "fma.rn.sat.f32 %0, %1, %2, %3;")
OP("fma.rn.ftz.f32", 32, F32, F32, F32, NO, "fma.rn.ftz.f32 %0, %1, %2, %3;")
OP("fma.rn.ftz.sat.f32", 32, F32, F32, F32, NO, "fma.rn.ftz.sat.f32 %0, %1, %2, %3;")
OP("fma.rz.f32", 32, F32, F32, F32, NO, "fma.rz.f32 %0, %1, %2, %3;")
OP("fma.rz.sat.f32", 32, F32, F32, F32, NO, "fma.rz.sat.f32 %0, %1, %2, %3;")
OP("fma.rz.ftz.f32", 32, F32, F32, F32, NO, "fma.rz.ftz.f32 %0, %1, %2, %3;")
OP("fma.rz.ftz.sat.f32", 32, F32, F32, F32, NO, "fma.rz.ftz.sat.f32 %0, %1, %2, %3;")
OP("fma.rm.f32", 32, F32, F32, F32, NO, "fma.rm.f32 %0, %1, %2, %3;")
OP("fma.rm.sat.f32", 32, F32, F32, F32, NO, "fma.rm.sat.f32 %0, %1, %2, %3;")
OP("fma.rm.ftz.f32", 32, F32, F32, F32, NO, "fma.rm.ftz.f32 %0, %1, %2, %3;")
OP("fma.rm.ftz.sat.f32", 32, F32, F32, F32, NO, "fma.rm.ftz.sat.f32 %0, %1, %2, %3;")
OP("fma.rp.f32", 32, F32, F32, F32, NO, "fma.rp.f32 %0, %1, %2, %3;")
OP("fma.rp.sat.f32", 32, F32, F32, F32, NO, "fma.rp.sat.f32 %0, %1, %2, %3;")
OP("fma.rp.ftz.f32", 32, F32, F32, F32, NO, "fma.rp.ftz.f32 %0, %1, %2, %3;")
OP("fma.rp.ftz.sat.f32", 32, F32, F32, F32, NO, "fma.rp.ftz.sat.f32 %0, %1, %2, %3;")
OP("mad.rn.f32", 32, F32, F32, F32, NO, "mad.rn.f32 %0, %1, %2, %3;")
OP("mad.rz.f32", 32, F32, F32, F32, NO, "mad.rz.f32 %0, %1, %2, %3;")
OP("rcp.rn.f32", 32, F32, NO, NO, NO, "rcp.rn.f32 %0, %1;")
OP("rcp.rn.ftz.f32", 32, F32, NO, NO, NO, "rcp.rn.ftz.f32 %0, %1;")
OP("rcp.rz.f32", 32, F32, NO, NO, NO, "rcp.rz.f32 %0, %1;")
OP("rcp.rz.ftz.f32", 32, F32, NO, NO, NO, "rcp.rz.ftz.f32 %0, %1;")
OP("rcp.rm.f32", 32, F32, NO, NO, NO, "rcp.rm.f32 %0, %1;")
OP("rcp.rm.ftz.f32", 32, F32, NO, NO, NO, "rcp.rm.ftz.f32 %0, %1;")
OP("rcp.rp.f32", 32, F32, NO, NO, NO, "rcp.rp.f32 %0, %1;")
OP("rcp.rp.ftz.f32", 32, F32, NO, NO, NO, "rcp.rp.ftz.f32 %0, %1;")
OP("sqrt.rn.f32", 32, F32, NO, NO, NO, "sqrt.rn.f32 %0, %1;")
OP("sqrt.rn.ftz.f32", 32, F32, NO, NO, NO, "sqrt.rn.ftz.f32 %0, %1;")
OP("sqrt.rz.f32", 32, F32, NO, NO, NO, "sqrt.rz.f32 %0, %1;")
OP("sqrt.rz.ftz.f32", 32, F32, NO, NO, NO, "sqrt.rz.ftz.f32 %0, %1;")
OP("sqrt.rm.f32", 32, F32, NO, NO, NO, "sqrt.rm.f32 %0, %1;")
OP("sqrt.rm.ftz.f32", 32, F32, NO, NO, NO, "sqrt.rm.ftz.f32 %0, %1;")
OP("sqrt.rp.f32", 32, F32, NO, NO, NO, "sqrt.rp.f32 %0, %1;")
OP("sqrt.rp.ftz.f32", 32, F32, NO, NO, NO, "sqrt.rp.ftz.f32 %0, %1;")
OP("abs.f32", 32, F32, NO, NO, NO, "abs.f32 %0, %1;")
OP("abs.ftz.f32", 32, F32, NO, NO, NO, "abs.ftz.f32 %0, %1;")
OP("neg.f32", 32, F32, NO, NO, NO, "neg.f32 %0, %1;")
OP("neg.ftz.f32", 32, F32, NO, NO, NO, "neg.ftz.f32 %0, %1;")
OP("testp.finite.f32", 32, F32, NO, NO, NO,
   "{ .reg .pred p; testp.finite.f32 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.infinite.f32", 32, F32, NO, NO, NO,
   "{ .reg .pred p; testp.infinite.f32 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.number.f32", 32, F32, NO, NO, NO,
   "{ .reg .pred p; testp.number.f32 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.notanumber.f32", 32, F32, NO, NO, NO,
   "{ .reg .pred p; testp.notanumber.f32 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.normal.f32", 32, F32, NO, NO, NO,
   "{ .reg .pred p; testp.normal.f32 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.subnormal.f32", 32, F32, NO, NO, NO,
   "{ .reg .pred p; testp.subnormal.f32 p, %1; selp.u32 %0, 1, 0, p; }")
OP("setp.eq.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.eq.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ne.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.ne.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.lt.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.lt.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.le.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.le.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gt.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.gt.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ge.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.ge.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.equ.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.equ.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.neu.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.neu.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ltu.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.ltu.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.leu.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.leu.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gtu.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.gtu.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.geu.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.geu.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.num.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.num.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.nan.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.nan.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.eq.ftz.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.eq.ftz.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.lt.ftz.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.lt.ftz.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.geu.ftz.f32", 32, F32, F32, NO, NO,
   "{ .reg .pred p; setp.geu.ftz.f32 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("set.lt.u32.f32", 32, F32, F32, NO, NO, "set.lt.u32.f32 %0, %1, %2;")
OP("set.lt.f32.f32", 32, F32, F32, NO, NO, "set.lt.f32.f32 %0, %1, %2;")
OP("set.neu.u32.f32", 32, F32, F32, NO, NO, "set.neu.u32.f32 %0, %1, %2;")
OP("set.neu.f32.f32", 32, F32, F32, NO, NO, "set.neu.f32.f32 %0, %1, %2;")
OP("add.rn.f64", 64, F64, F64, NO, NO, "add.rn.f64 %0, %1, %2;")
OP("add.rz.f64", 64, F64, F64, NO, NO, "add.rz.f64 %0, %1, %2;")
OP("add.rm.f64", 64, F64, F64, NO, NO, "add.rm.f64 %0, %1, %2;")
OP("add.rp.f64", 64, F64, F64, NO, NO, "add.rp.f64 %0, %1, %2;")
OP("sub.rn.f64", 64, F64, F64, NO, NO, "sub.rn.f64 %0, %1, %2;")
OP("sub.rz.f64", 64, F64, F64, NO, NO, "sub.rz.f64 %0, %1, %2;")
OP("sub.rm.f64", 64, F64, F64, NO, NO, "sub.rm.f64 %0, %1, %2;")
OP("sub.rp.f64", 64, F64, F64, NO, NO, "sub.rp.f64 %0, %1, %2;")
OP("mul.rn.f64", 64, F64, F64, NO, NO, "mul.rn.f64 %0, %1, %2;")
OP("mul.rz.f64", 64, F64, F64, NO, NO, "mul.rz.f64 %0, %1, %2;")
OP("mul.rm.f64", 64, F64, F64, NO, NO, "mul.rm.f64 %0, %1, %2;")
OP("mul.rp.f64", 64, F64, F64, NO, NO, "mul.rp.f64 %0, %1, %2;")
OP("div.rn.f64", 64, F64, F64, NO, NO, "div.rn.f64 %0, %1, %2;")
OP("div.rz.f64", 64, F64, F64, NO, NO, "div.rz.f64 %0, %1, %2;")
OP("div.rm.f64", 64, F64, F64, NO, NO, "div.rm.f64 %0, %1, %2;")
OP("div.rp.f64", 64, F64, F64, NO, NO, "div.rp.f64 %0, %1, %2;")
OP("min.f64", 64, F64, F64, NO, NO, "min.f64 %0, %1, %2;")
OP("max.f64", 64, F64, F64, NO, NO, "max.f64 %0, %1, %2;")
OP("copysign.f64", 64, F64, F64, NO, NO, "copysign.f64 %0, %1, %2;")
OP("fma.rn.f64", 64, F64, F64, F64, NO, "fma.rn.f64 %0, %1, %2, %3;")
OP("fma.rz.f64", 64, F64, F64, F64, NO, "fma.rz.f64 %0, %1, %2, %3;")
OP("fma.rm.f64", 64, F64, F64, F64, NO, "fma.rm.f64 %0, %1, %2, %3;")
OP("fma.rp.f64", 64, F64, F64, F64, NO, "fma.rp.f64 %0, %1, %2, %3;")
OP("mad.rn.f64", 64, F64, F64, F64, NO, "mad.rn.f64 %0, %1, %2, %3;")
OP("mad.rz.f64", 64, F64, F64, F64, NO, "mad.rz.f64 %0, %1, %2, %3;")
OP("rcp.rn.f64", 64, F64, NO, NO, NO, "rcp.rn.f64 %0, %1;")
OP("rcp.rz.f64", 64, F64, NO, NO, NO, "rcp.rz.f64 %0, %1;")
OP("rcp.rm.f64", 64, F64, NO, NO, NO, "rcp.rm.f64 %0, %1;")
OP("rcp.rp.f64", 64, F64, NO, NO, NO, "rcp.rp.f64 %0, %1;")
OP("sqrt.rn.f64", 64, F64, NO, NO, NO, "sqrt.rn.f64 %0, %1;")
OP("sqrt.rz.f64", 64, F64, NO, NO, NO, "sqrt.rz.f64 %0, %1;")
OP("sqrt.rm.f64", 64, F64, NO, NO, NO, "sqrt.rm.f64 %0, %1;")
OP("sqrt.rp.f64", 64, F64, NO, NO, NO, "sqrt.rp.f64 %0, %1;")
OP("abs.f64", 64, F64, NO, NO, NO, "abs.f64 %0, %1;")
OP("neg.f64", 64, F64, NO, NO, NO, "neg.f64 %0, %1;")
OP("testp.finite.f64", 32, F64, NO, NO, NO,
   "{ .reg .pred p; testp.finite.f64 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.infinite.f64", 32, F64, NO, NO, NO,
   "{ .reg .pred p; testp.infinite.f64 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.number.f64", 32, F64, NO, NO, NO,
   "{ .reg .pred p; testp.number.f64 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.notanumber.f64", 32, F64, NO, NO, NO,
   "{ .reg .pred p; testp.notanumber.f64 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.normal.f64", 32, F64, NO, NO, NO,
   "{ .reg .pred p; testp.normal.f64 p, %1; selp.u32 %0, 1, 0, p; }")
OP("testp.subnormal.f64", 32, F64, NO, NO, NO,
   "{ .reg .pred p; testp.subnormal.f64 p, %1; selp.u32 %0, 1, 0, p; }")
OP("setp.eq.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.eq.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ne.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.ne.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.lt.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.lt.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.le.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.le.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gt.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.gt.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ge.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.ge.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.equ.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.equ.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.neu.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.neu.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ltu.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.ltu.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.leu.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.leu.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gtu.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.gtu.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.geu.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.geu.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.num.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.num.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.nan.f64", 32, F64, F64, NO, NO,
   "{ .reg .pred p; setp.nan.f64 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("set.lt.u32.f64", 32, F64, F64, NO, NO, "set.lt.u32.f64 %0, %1, %2;")
OP("set.lt.f32.f64", 32, F64, F64, NO, NO, "set.lt.f32.f64 %0, %1, %2;")
OP("set.neu.u32.f64", 32, F64, F64, NO, NO, "set.neu.u32.f64 %0, %1, %2;")
OP("set.neu.f32.f64", 32, F64, F64, NO, NO, "set.neu.f32.f64 %0, %1, %2;")
OP("slct.b32.f32", 32, I32, I32, F32, NO, "slct.b32.f32 %0, %1, %2, %3;")
OP("slct.ftz.b32.f32", 32, I32, I32, F32, NO, "slct.ftz.b32.f32 %0, %1, %2, %3;")
