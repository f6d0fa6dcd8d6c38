/* The special function unit. */
#include "gpu/units/float.h"
#include "numerics/sfu_simd.h"

HANDLER(approximate_f32)
{
    enum sfu_function function = op->detail;
    const uint32_t *x = row_at(w, op->a);
    vu32 result[VECS];
    uint32_t left = ISA(sfu_evaluate_32)(function, x, (uint32_t *)result);
    EACH_LANE(lane, left & w->active)
        ((uint32_t *)result)[lane] = has(op->insn, MOD_ftz)
                                         ? sfu_evaluate(function, x[lane])
                                         : sfu_evaluate_scaled(function, x[lane]);
    write_row(w, op->d, result);
    return op + 1;
}

/* Only extreme divisors are scaled. */
LANEWISE(div_scale,
         hard = (magnitude(b) < F32_SMALLEST) | (magnitude(b) > (int32_t)float_bits(0x1p126F)),
         canonical((vf32)a))

handler *ISA(bind_sfu)(struct op *op)
{
    const struct insn *in = op->insn;
    op->detail = in->op - OP_rcp;
    return in->op == OP_div_scale ? div_scale : in->types[0] == TYPE_f32 ? approximate_f32 : NULL;
}
