//! LLVM's instructions and constant expressions, other than control flow and memory.

use super::shape::{Leaf, Member, Shape};
use super::{Importer, Operand, one};
use crate::ir::{Binary, Builder, Compare, Convert, Type, Value};
use crate::math::{Scalars, Sign};
use crate::reader::llvm::{self, FloatPredicate, IntPredicate, Opcode};
use crate::{Error, Result};

fn int_op(opcode: Opcode) -> Option<(Binary, Sign)> {
    use Opcode::*;
    use Sign::*;
    Some(match opcode {
        LLVMAdd => (Binary::IAdd, Unsigned),
        LLVMSub => (Binary::ISub, Unsigned),
        LLVMMul => (Binary::IMul, Unsigned),
        LLVMUDiv => (Binary::UDiv, Unsigned),
        LLVMSDiv => (Binary::SDiv, Signed),
        LLVMURem => (Binary::URem, Unsigned),
        LLVMSRem => (Binary::SRem, Signed),
        LLVMShl => (Binary::Shl, Unsigned),
        LLVMLShr => (Binary::LShr, Unsigned),
        LLVMAShr => (Binary::AShr, Signed),
        LLVMAnd => (Binary::And, Unsigned),
        LLVMOr => (Binary::Or, Unsigned),
        LLVMXor => (Binary::Xor, Unsigned),
        _ => return None,
    })
}

fn float_op(opcode: Opcode) -> Option<fn(&mut Builder, Value, Value) -> Value> {
    Some(match opcode {
        Opcode::LLVMFAdd => Builder::fadd,
        Opcode::LLVMFSub => Builder::fsub,
        Opcode::LLVMFMul => Builder::fmul,
        Opcode::LLVMFDiv => Builder::fdiv,
        Opcode::LLVMFRem => Builder::frem,
        _ => return None,
    })
}

fn int_comparison(predicate: IntPredicate) -> (Compare, Sign) {
    use IntPredicate::*;
    use Sign::*;
    match predicate {
        LLVMIntEQ => (Compare::Eq, Unsigned),
        LLVMIntNE => (Compare::Ne, Unsigned),
        LLVMIntUGT => (Compare::UGt, Unsigned),
        LLVMIntUGE => (Compare::UGe, Unsigned),
        LLVMIntULT => (Compare::ULt, Unsigned),
        LLVMIntULE => (Compare::ULe, Unsigned),
        LLVMIntSGT => (Compare::SGt, Signed),
        LLVMIntSGE => (Compare::SGe, Signed),
        LLVMIntSLT => (Compare::SLt, Signed),
        LLVMIntSLE => (Compare::SLe, Signed),
    }
}

/// `None` for the two predicates that ignore their operands.
fn float_comparison(predicate: FloatPredicate) -> Option<Compare> {
    use FloatPredicate::*;
    Some(match predicate {
        LLVMRealOEQ => Compare::FEq,
        LLVMRealOGT => Compare::FGt,
        LLVMRealOGE => Compare::FGe,
        LLVMRealOLT => Compare::FLt,
        LLVMRealOLE => Compare::FLe,
        LLVMRealONE => Compare::FLg,
        LLVMRealORD => Compare::FOrdered,
        LLVMRealUNO => Compare::FUnordered,
        LLVMRealUEQ => Compare::FNotLg,
        LLVMRealUGT => Compare::FNotLe,
        LLVMRealUGE => Compare::FNotLt,
        LLVMRealULT => Compare::FNotGe,
        LLVMRealULE => Compare::FNotGt,
        LLVMRealUNE => Compare::FNotEq,
        LLVMRealPredicateFalse | LLVMRealPredicateTrue => return None,
    })
}

fn unsupported(opcode: Opcode, shape: &Shape) -> Error {
    let name = format!("{opcode:?}").trim_start_matches("LLVM").to_lowercase();
    Error::unsupported(format_args!("LLVM's {name} operation on {}", shape.source))
}

fn member_at<'m>(aggregate: &Operand<'m>, indices: &[u32]) -> Result<Member<'m>> {
    let whole = Member { shape: aggregate.shape.clone(), first_scalar: 0, offset: 0 };
    let member = indices.iter().try_fold(whole, |outer, &index| {
        let inner = outer.shape.member(index.into())?;
        Some(Member { first_scalar: outer.first_scalar + inner.first_scalar, ..inner })
    });
    member.ok_or_else(|| Error::invalid("an index is past the end of its aggregate"))
}

impl Operand<'_> {
    /// The scalars of each component of a vector.
    pub(super) fn components(&self) -> std::slice::Chunks<'_, Value> {
        self.scalars.chunks((self.scalars.len() / self.shape.width()).max(1))
    }
}

impl<'m> Importer<'m> {
    pub(super) fn operation(&mut self, source: llvm::Value<'m>, opcode: Opcode) -> Result<Scalars> {
        use Opcode::*;
        let result = self.value_shape(source.ty())?;
        match opcode {
            LLVMCall => return self.call(source, result),
            LLVMInvoke | LLVMCallBr | LLVMIndirectBr | LLVMVAArg => return Err(unsupported(opcode, &result)),
            _ => {}
        }
        let operands = source.operands().map(|operand| self.operand(operand)).collect::<Result<Vec<_>>>()?;
        match (opcode, &operands[..]) {
            (LLVMAlloca, [count]) => self.alloca(source, count),
            (LLVMGetElementPtr, [pointer, indices @ ..]) => {
                let each =
                    (0..result.width()).map(|component| self.element_pointer(source, pointer, indices, component));
                Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
            }
            (LLVMLoad, [pointer]) => self.load(source, pointer, &result),
            (LLVMStore, [data, pointer]) => self.store(source, pointer, data),
            (LLVMAtomicRMW, [pointer, data]) => self.read_modify_write(source, pointer, data),
            (LLVMAtomicCmpXchg, [pointer, expected, data]) => self.compare_exchange(source, pointer, expected, data),
            (LLVMFence, []) => Ok(self.fence(source)),
            (LLVMFNeg, [x]) => Ok(x.scalars.iter().map(|&x| self.b.fneg(x)).collect()),
            (LLVMFreeze, [x]) => Ok(x
                .scalars
                .iter()
                .map(|&x| if self.b.is_undef(x) { self.b.constant(self.b.ty(x), 0) } else { x })
                .collect()),
            (LLVMSelect, [condition, yes, no]) => {
                let step = (yes.scalars.len() / condition.scalars.len()).max(1);
                let pairs = yes.scalars.iter().zip(&no.scalars).enumerate();
                Ok(pairs.map(|(index, (&yes, &no))| self.b.select(condition.scalars[index / step], yes, no)).collect())
            }
            (LLVMExtractValue, [aggregate]) => {
                Ok(aggregate.scalars[member_at(aggregate, source.indices())?.scalars()].into())
            }
            (LLVMInsertValue, [aggregate, part]) => {
                let mut scalars = aggregate.scalars.clone();
                scalars[member_at(aggregate, source.indices())?.scalars()].copy_from_slice(&part.scalars);
                Ok(scalars)
            }
            (LLVMExtractElement, [vector, index]) => Ok(self.extract_element(vector, index.first())),
            (LLVMInsertElement, [vector, element, index]) => {
                Ok(self.insert_element(vector, &element.scalars, index.first()))
            }
            (LLVMShuffleVector, [x, y]) => {
                let undefined = self.undefined(source.ty())?;
                let components: Vec<_> = x.components().chain(y.components()).collect();
                let undefined = &undefined[..undefined.len() / result.width()];
                let pick =
                    |index: Option<usize>| index.and_then(|index| components.get(index).copied()).unwrap_or(undefined);
                Ok(source.shuffle_mask().into_iter().flat_map(pick).copied().collect())
            }
            (LLVMBitCast, [x]) => match x.shape.leaf().zip(result.leaf()) {
                Some((from, to)) if from != to => Ok(self.cast_bits(from, &x.scalars, to, result.width())),
                _ => Ok(x.scalars.clone()),
            },
            (_, [x]) => {
                let (from, to) = x.shape.leaf().zip(result.leaf()).ok_or_else(|| unsupported(opcode, &x.shape))?;
                let cast = x.components().map(|scalars| self.cast(opcode, from, scalars, to));
                Ok(cast
                    .collect::<Option<Vec<_>>>()
                    .ok_or_else(|| unsupported(opcode, &x.shape))?
                    .into_iter()
                    .flatten()
                    .collect())
            }
            (_, [x, y]) => {
                let leaf = x.shape.leaf().ok_or_else(|| unsupported(opcode, &x.shape))?;
                let mut scalars = Scalars::new();
                for pair in x.components().zip(y.components()) {
                    scalars
                        .extend(self.binary(source, opcode, leaf, pair).ok_or_else(|| unsupported(opcode, &x.shape))?);
                }
                Ok(scalars)
            }
            _ => Err(unsupported(opcode, &result)),
        }
    }

    /// Whether an index selects a component. An index too narrow to hold its number cannot.
    fn selects(&mut self, index: Value, component: usize) -> Value {
        let fits = component as u64 <= self.b.ty(index).mask();
        if fits { self.b.compare_imm(Compare::Eq, index, component as u64) } else { self.b.bool(false) }
    }

    fn extract_element(&mut self, vector: &Operand, index: Value) -> Scalars {
        let mut chosen = Scalars::from_slice(vector.components().next().unwrap_or_default());
        for (number, component) in vector.components().enumerate().skip(1) {
            let selected = self.selects(index, number);
            chosen.iter_mut().zip(component).for_each(|(old, &new)| *old = self.b.select(selected, new, *old));
        }
        chosen
    }

    fn insert_element(&mut self, vector: &Operand, element: &[Value], index: Value) -> Scalars {
        let mut scalars = Scalars::new();
        for (number, component) in vector.components().enumerate() {
            let selected = self.selects(index, number);
            scalars.extend(component.iter().zip(element).map(|(&old, &new)| self.b.select(selected, new, old)));
        }
        scalars
    }

    /// Converts one component.
    fn cast(&mut self, opcode: Opcode, from: Leaf, scalars: &[Value], to: Leaf) -> Option<Scalars> {
        use Opcode::*;
        let (x, sign) = (*scalars.first()?, Sign::signed_if(matches!(opcode, LLVMSExt | LLVMSIToFP | LLVMFPToSI)));
        Some(one(match (from, to) {
            (Leaf::Float(_), Leaf::Float(ty)) => self.b.convert_float(x, ty),
            (Leaf::Float(_), Leaf::Int(bits @ ..=64)) => {
                let ty = if bits == 1 { Type::I32 } else { to.types()[0] };
                let whole = self.b.convert(sign.choose(Convert::FloatToUnsigned, Convert::FloatToSigned), x, ty);
                self.narrow(whole, bits)
            }
            (Leaf::Int(1), Leaf::Float(ty)) => {
                let (set, clear) = (self.b.float(ty, sign.choose(1.0, -1.0)), self.b.float(ty, 0.0));
                self.b.select(x, set, clear)
            }
            (Leaf::Int(bits @ ..=64), Leaf::Float(ty)) => {
                let x = self.widen(sign, x, bits);
                self.b.convert(sign.choose(Convert::UnsignedToFloat, Convert::SignedToFloat), x, ty)
            }
            (Leaf::Int(from @ ..=64), Leaf::Int(bits @ ..=64)) => {
                let x = if from == 1 { x } else { self.widen(sign, x, from) };
                let resized = self.b.resize_int(sign, x, to.types()[0]);
                self.narrow(resized, bits)
            }
            (Leaf::Int(_), Leaf::Int(_)) => return Some(self.shift_wide(sign, from, scalars, 0, to)),
            (Leaf::Pointer(from), Leaf::Pointer(to)) => return Self::cast_pointer(from, scalars, to),
            (Leaf::Pointer(space), Leaf::Int(bits @ ..=64)) => {
                let address = self.pointer_to_int(space, scalars)?;
                self.narrow(address, bits)
            }
            (Leaf::Int(..=64), Leaf::Pointer(space)) => return self.int_to_pointer(space, x),
            _ => return None,
        }))
    }

    /// Shifts an integer right by a constant, or left by a negative one, and resizes it.
    fn shift_wide(&mut self, sign: Sign, from: Leaf, scalars: &[Value], shift: i64, to: Leaf) -> Scalars {
        let mut pieces = self.pieces(from, scalars);
        if sign == Sign::Signed {
            let is_negative = self.slice_bits(&pieces, (from.bits() - 1).into(), Leaf::Int(1), 1)[0];
            let fill = self.b.sext_or_trunc(is_negative, Type::I32);
            pieces.extend(std::iter::repeat_n((fill, 32), to.bits().div_ceil(32) as usize));
        }
        self.slice_bits(&pieces, shift, to, 1)
    }

    /// Arithmetic on, or a comparison of, one component of each operand.
    fn binary(
        &mut self,
        source: llvm::Value,
        opcode: Opcode,
        leaf: Leaf,
        (xs, ys): (&[Value], &[Value]),
    ) -> Option<Scalars> {
        let (x, y) = (*xs.first()?, *ys.first()?);
        if let Some(predicate) = source.int_predicate() {
            return self.compare_ints(predicate, leaf, xs, ys).map(one);
        }
        if let Some(predicate) = source.float_predicate() {
            return Some(one(match float_comparison(predicate) {
                Some(compare) => self.b.compare(compare, x, y),
                None => self.b.bool(predicate == FloatPredicate::LLVMRealPredicateTrue),
            }));
        }
        if let Some(op) = float_op(opcode) {
            return Some(one(op(&mut self.b, x, y)));
        }
        let (op, sign) = int_op(opcode)?;
        let (bits, shifts) = (leaf.bits(), matches!(op, Binary::Shl | Binary::LShr | Binary::AShr));
        if matches!(op, Binary::And | Binary::Or | Binary::Xor) {
            return Some(xs.iter().zip(ys).map(|(&x, &y)| self.b.binary(op, x, y)).collect());
        }
        if bits > 64 {
            let count = self.b.as_constant(y).filter(|_| shifts)?.min(bits.into()) as i64;
            return Some(self.shift_wide(sign, leaf, xs, if op == Binary::Shl { -count } else { count }, leaf));
        }
        let x = self.widen(sign, x, bits);
        let y = if shifts { self.b.zext_or_trunc(y, Type::I32) } else { self.widen(sign, y, bits) };
        let result = self.b.binary(op, x, y);
        Some(one(self.narrow(result, bits)))
    }

    fn compare_ints(&mut self, predicate: IntPredicate, leaf: Leaf, xs: &[Value], ys: &[Value]) -> Option<Value> {
        let (compare, sign) = int_comparison(predicate);
        let [x, y] = match leaf {
            Leaf::Pointer(space) => self.comparable_pointers(space, compare, [xs, ys]),
            _ => [xs.into(), ys.into()],
        };
        match (compare, &x[..], &y[..]) {
            (Compare::Eq | Compare::Ne, &[x], &[y]) => Some(self.b.compare(compare, x, y)),
            (Compare::Eq | Compare::Ne, _, _) => {
                let equal = self.all_equal(&x, &y);
                Some(if compare == Compare::Eq { equal } else { self.b.not(equal) })
            }
            (_, &[x], &[y]) => {
                let [x, y] = [x, y].map(|value| self.widen(sign, value, leaf.bits()));
                Some(self.b.compare(compare, x, y))
            }
            _ => None,
        }
    }
}
