//! Fuses products into sums, and then withdraws the liberties that change a result.
//!
//! A back end would fuse a product only if nothing else uses it, so one expression could give other bits in another
//! shader. Here the choice depends on the source's expression alone, and not even on what lowering makes constant.

use lgc::ir::{Binary, Builder, Denormals, FloatFlags, Function, Op, Type, Unary, Value};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Fusion {
    /// The new factors of each old product that may be fused.
    factors: FxHashMap<Value, [Value; 2]>,
}

impl Fusion {
    /// Must see every old instruction, with its flags in the builder. It gives what stands for a sum that it fuses.
    #[inline]
    pub fn visit(&mut self, b: &mut Builder, function: &Function, old: Value, operands: &[Value]) -> Option<Value> {
        let (inst, may_fuse) = (function.inst(old), b.float_flags.contains(FloatFlags::CONTRACT));
        b.float_flags -= FloatFlags::CONTRACT | FloatFlags::REASSOCIATE;
        // There, `v_mad_f32` gives the bits of the two operations, and a back end may use it as it likes.
        if !may_fuse || (inst.ty == Type::F32 && b.float_controls().denormals32 == Denormals::Flush) {
            return None;
        }
        self.fuse(b, function, old, operands)
    }

    fn fuse(&mut self, b: &mut Builder, function: &Function, old: Value, operands: &[Value]) -> Option<Value> {
        let is_constant = |value: &Value| function.as_constant(*value).is_some();
        let old_operands = function.operands(old);
        let product = |index: usize| self.factors.get(&old_operands[index]).copied();
        let factors = match (function.op(old), operands) {
            (Op::Binary(Binary::FMul), &[x, y]) if !old_operands.iter().all(is_constant) => [x, y],
            (Op::Unary(Unary::FNeg), _) => product(0).map(|[x, y]| [b.fneg(x), y])?,
            (Op::Binary(op @ (Binary::FAdd | Binary::FSub)), &[first, second]) => {
                let signed = |b: &mut Builder, x: Value| if op == Binary::FSub { b.fneg(x) } else { x };
                let [x, y, z] = match (product(0), product(1)) {
                    (Some([x, y]), _) => [x, y, signed(b, second)],
                    (None, Some([x, y])) => [signed(b, x), y, first],
                    (None, None) => return None,
                };
                return Some(b.fma(x, y, z));
            }
            _ => return None,
        };
        self.factors.insert(old, factors);
        None
    }
}
