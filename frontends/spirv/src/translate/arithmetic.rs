//! The core arithmetic: operators, comparisons, conversions and linear algebra.

use lgc::ir::{Binary, Builder, Compare, Convert, Rounding, Type, Unary, Value};
use lgc::math::Sign;
use lgc::{Error, Result};
use spirv::{Decoration, FPRoundingMode, Op};

use super::Translator;
use super::types::Shape;
use super::values::{Class, Scalars};
use crate::Id;
use crate::binary::{Instruction, enumerant};

/// Builds one component of a result from that component of each operand.
pub(super) type Formula<'f, const N: usize, T = Value> = &'f dyn Fn(&mut Builder, [Value; N]) -> T;

/// Operands in the table of scalars.
struct Vectors<const N: usize> {
    /// Where each starts, and the step to its next component, which is 0 for a scalar.
    operands: [(usize, usize); N],
    length: usize,
}

fn operator(op: Op) -> Option<(Binary, Class)> {
    use Class::{Bool, Float, Int};
    Some(match op {
        Op::FAdd => (Binary::FAdd, Float),
        Op::FSub => (Binary::FSub, Float),
        Op::FMul => (Binary::FMul, Float),
        Op::IAdd => (Binary::IAdd, Int),
        Op::ISub => (Binary::ISub, Int),
        Op::IMul => (Binary::IMul, Int),
        Op::UDiv => (Binary::UDiv, Int),
        Op::SDiv => (Binary::SDiv, Int),
        Op::UMod => (Binary::URem, Int),
        Op::SRem => (Binary::SRem, Int),
        Op::BitwiseAnd => (Binary::And, Int),
        Op::BitwiseOr => (Binary::Or, Int),
        Op::BitwiseXor => (Binary::Xor, Int),
        Op::LogicalAnd => (Binary::And, Bool),
        Op::LogicalOr => (Binary::Or, Bool),
        _ => return None,
    })
}

fn comparison(op: Op) -> Option<Compare> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual => Compare::Eq,
        Op::INotEqual | Op::LogicalNotEqual => Compare::Ne,
        Op::ULessThan => Compare::ULt,
        Op::ULessThanEqual => Compare::ULe,
        Op::UGreaterThan => Compare::UGt,
        Op::UGreaterThanEqual => Compare::UGe,
        Op::SLessThan => Compare::SLt,
        Op::SLessThanEqual => Compare::SLe,
        Op::SGreaterThan => Compare::SGt,
        Op::SGreaterThanEqual => Compare::SGe,
        Op::FOrdEqual => Compare::FEq,
        Op::FOrdNotEqual | Op::LessOrGreater => Compare::FLg,
        Op::FOrdLessThan => Compare::FLt,
        Op::FOrdLessThanEqual => Compare::FLe,
        Op::FOrdGreaterThan => Compare::FGt,
        Op::FOrdGreaterThanEqual => Compare::FGe,
        Op::FUnordEqual => Compare::FNotLg,
        Op::FUnordNotEqual => Compare::FNotEq,
        Op::FUnordLessThan => Compare::FNotGe,
        Op::FUnordLessThanEqual => Compare::FNotGt,
        Op::FUnordGreaterThan => Compare::FNotLe,
        Op::FUnordGreaterThanEqual => Compare::FNotLt,
        Op::Ordered => Compare::FOrdered,
        Op::Unordered => Compare::FUnordered,
        _ => return None,
    })
}

impl Translator<'_> {
    /// An instruction's first `N` operands: vectors of one length, or scalars that stand for such vectors. The first
    /// `alike` are of `class` and of one type, and the others of `rest`. It also sets the instruction's float flags.
    fn vector_operands<const N: usize>(
        &mut self,
        inst: Instruction<'_>,
        (class, alike): (Class, usize),
        rest: Class,
    ) -> Result<Vectors<N>> {
        let (mut vectors, mut ty) = (Vectors { operands: [(0, 0); N], length: 0 }, Type::Void);
        for position in 0..N {
            let id = inst.word(2 + position)?;
            let operand = self.vector_operand(id, if position < alike { class } else { rest })?;
            let (scalars, own_type) = (self.range(operand), self.types[operand.ty].scalar);
            if position == 0 {
                (ty, vectors.length) = (own_type, scalars.len());
            }
            if (scalars.len() != 1 && scalars.len() != vectors.length) || (position < alike && own_type != ty) {
                let first = self.operand(inst.word(2)?)?.ty;
                return Err(self.is_not(id, format_args!("like the first operand, {}", self.types.describe(first))));
            }
            vectors.operands[position] = (scalars.start, usize::from(scalars.len() > 1));
        }
        if ty.is_float() {
            self.set_float_flags(inst.word(1)?, ty);
        }
        Ok(vectors)
    }

    /// The same as scalars.
    fn vectors<const N: usize>(
        &mut self,
        inst: Instruction<'_>,
        alike: (Class, usize),
        rest: Class,
    ) -> Result<[Scalars; N]> {
        let Vectors { operands, length } = self.vector_operands::<N>(inst, alike, rest)?;
        Ok(operands.map(|(first, step)| (0..length).map(|index| self.scalars[first + step * index]).collect()))
    }

    /// Operands that all have one type.
    pub(super) fn operands<const N: usize>(&mut self, inst: Instruction<'_>, class: Class) -> Result<[Scalars; N]> {
        self.vectors(inst, (class, N), class)
    }

    /// Defines a result component by component, from operands that all have one type.
    pub(super) fn map<const N: usize>(
        &mut self,
        inst: Instruction<'_>,
        class: Class,
        formula: Formula<'_, N>,
    ) -> Result<()> {
        self.map_mixed(inst, (class, N), class, formula)
    }

    /// The same where only the first few operands have one type.
    pub(super) fn map_mixed<const N: usize>(
        &mut self,
        inst: Instruction<'_>,
        alike: (Class, usize),
        rest: Class,
        formula: Formula<'_, N>,
    ) -> Result<()> {
        let Vectors { operands, length } = self.vector_operands::<N>(inst, alike, rest)?;
        let start = self.scalars.len();
        for index in 0..length {
            let component = formula(&mut self.b, operands.map(|(first, step)| self.scalars[first + step * index]));
            self.scalars.push(component);
        }
        self.define_latest(inst, start)
    }

    /// Two vectors, computed together component by component.
    pub(super) fn pairs<const N: usize>(
        &mut self,
        inst: Instruction<'_>,
        class: Class,
        formula: Formula<'_, N, [Value; 2]>,
    ) -> Result<(Scalars, Scalars)> {
        let operands = self.operands::<N>(inst, class)?;
        let component = |index| formula(&mut self.b, std::array::from_fn(|position| operands[position][index])).into();
        Ok((0..operands[0].len()).map(component).unzip::<Value, Value, _, _>())
    }

    /// Defines a result from the whole of its operands, which have one type.
    pub(super) fn reduce<const N: usize, R: AsRef<[Value]>>(
        &mut self,
        inst: Instruction<'_>,
        class: Class,
        formula: impl FnOnce(&mut Builder, &[Scalars; N]) -> R,
    ) -> Result<()> {
        let operands = self.operands(inst, class)?;
        let result = formula(&mut self.b, &operands);
        self.define(inst, result.as_ref())
    }

    /// Defines an integer result that is computed in another size.
    pub(super) fn map_to_int(&mut self, inst: Instruction<'_>, sign: Sign, formula: Formula<'_, 1>) -> Result<()> {
        let ty = self.result_scalar(inst, Class::Int)?;
        self.map(inst, Class::Int, &|b, x| {
            let result = formula(b, x);
            b.resize_int(sign, result, ty)
        })
    }

    pub(super) fn arithmetic(&mut self, inst: Instruction<'_>) -> Result<()> {
        use Class::{Bool, Float, Int};
        use Op::*;
        if let Some((op, class)) = operator(inst.op) {
            return self.map(inst, class, &|b, [x, y]| b.binary(op, x, y));
        }
        if let Some(compare) = comparison(inst.op) {
            let is_logical = matches!(inst.op, LogicalEqual | LogicalNotEqual);
            let class = if compare.is_float() { Float } else { if is_logical { Bool } else { Int } };
            return self.map(inst, class, &|b, [x, y]| {
                // Shaders test for NaN by comparing, and expect that to work.
                b.with_flags(Default::default(), |b| b.compare(compare, x, y))
            });
        }
        match inst.op {
            VectorTimesScalar => self.map(inst, Float, &|b, [x, y]| b.fmul(x, y)),
            FNegate => self.change_sign(inst, Builder::fneg),
            FDiv => self.map(inst, Float, &|b, [x, y]| b.fdiv(x, y)),
            FMod => self.map(inst, Float, &|b, [x, y]| b.fmod(x, y)),
            FRem => self.map(inst, Float, &|b, [x, y]| b.frem(x, y)),
            FmaKHR => self.map(inst, Float, &|b, [x, y, z]| b.ternary(lgc::ir::Ternary::Fma, x, y, z)),
            IsNan => self.map(inst, Float, &|b, [x]| b.is_nan(x)),
            IsInf => self.map(inst, Float, &|b, [x]| b.is_infinite(x)),
            QuantizeToF16 => self.map(inst, Float, &|b, [x]| b.quantize_to_f16(x)),
            Dot if self.workarounds.split_dot => self.reduce(inst, Float, |b, [x, y]| {
                b.float_flags -= lgc::ir::FloatFlags::CONTRACT;
                [b.dot(x, y)]
            }),
            Dot => self.reduce(inst, Float, |b, [x, y]| [b.dot(x, y)]),
            SNegate => self.map(inst, Int, &|b, [x]| b.ineg(x)),
            SMod => self.map(inst, Int, &|b, [x, y]| b.smod(x, y)),
            Not => self.map(inst, Int, &|b, [x]| b.not(x)),
            LogicalNot => self.map(inst, Bool, &|b, [x]| b.not(x)),
            Any | All => {
                let op = if inst.op == Any { Binary::Or } else { Binary::And };
                self.reduce(inst, Bool, |b, [x]| [x[1..].iter().fold(x[0], |sum, &next| b.binary(op, sum, next))])
            }
            ShiftLeftLogical => self.shift(inst, Binary::Shl),
            ShiftRightLogical => self.shift(inst, Binary::LShr),
            ShiftRightArithmetic => self.shift(inst, Binary::AShr),
            BitFieldInsert => {
                self.map_mixed(inst, (Int, 2), Int, &|b, [x, y, at, count]| b.insert_bits(x, y, at, count))
            }
            BitFieldSExtract | BitFieldUExtract => {
                let sign = Sign::signed_if(inst.op == BitFieldSExtract);
                self.map_mixed(inst, (Int, 1), Int, &|b, [x, at, count]| b.extract_bits(sign, x, at, count))
            }
            BitReverse => self.map(inst, Int, &|b, [x]| b.bit_reverse(x)),
            BitCount => self.map_to_int(inst, Sign::Unsigned, &|b, [x]| b.bit_count(x)),
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.extended_arithmetic(inst),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(inst),
            UConvert | SConvert => self.map_to_int(inst, Sign::signed_if(inst.op == SConvert), &|_, [x]| x),
            ConvertFToU => self.convert(inst, Convert::FloatToUnsigned, [Float, Int]),
            ConvertFToS => self.convert(inst, Convert::FloatToSigned, [Float, Int]),
            ConvertUToF => self.convert(inst, Convert::UnsignedToFloat, [Int, Float]),
            ConvertSToF => self.convert(inst, Convert::SignedToFloat, [Int, Float]),
            FConvert => self.convert_float(inst),
            Bitcast | ConvertPtrToU | ConvertUToPtr => self.bitcast(inst),
            Transpose | MatrixTimesScalar | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix
            | OuterProduct => self.linear_algebra(inst),
            op if op.is_type() || op.is_constant() => Err(Error::invalid("a declaration cannot stand here")),
            op => Err(Error::unsupported(format_args!("Op{op:?}"))),
        }
    }

    /// A scalar's length is its magnitude.
    pub(super) fn length(&mut self, inst: Instruction<'_>) -> Result<()> {
        let must_flush = self.must_flush(self.result_scalar(inst, Class::Float)?);
        self.reduce(inst, Class::Float, |b, [x]| {
            let length = b.length(x);
            [if must_flush && x.len() == 1 { b.unary(Unary::Canonicalize, length) } else { length }]
        })
    }

    /// The hardware changes only the sign bit, but the result may have to be flushed as any other is.
    pub(super) fn change_sign(
        &mut self,
        inst: Instruction<'_>,
        change: fn(&mut Builder, Value) -> Value,
    ) -> Result<()> {
        let must_flush = self.must_flush(self.result_scalar(inst, Class::Float)?);
        self.map(inst, Class::Float, &|b, [x]| {
            let changed = change(b, x);
            if must_flush { b.unary(Unary::Canonicalize, changed) } else { changed }
        })
    }

    fn shift(&mut self, inst: Instruction<'_>, op: Binary) -> Result<()> {
        self.map_mixed(inst, (Class::Int, 1), Class::Int, &|b, [x, count]| {
            let count = b.zext_or_trunc(count, Type::I32);
            b.binary(op, x, count)
        })
    }

    fn extended_arithmetic(&mut self, inst: Instruction<'_>) -> Result<()> {
        let (mut low, high) = self.pairs(inst, Class::Int, &|b, [x, y]| {
            let [low, high] = match inst.op {
                Op::IAddCarry => b.add_with_overflow(Sign::Unsigned, x, y),
                Op::ISubBorrow => b.sub_with_overflow(Sign::Unsigned, x, y),
                op => b.mul_extended(Sign::signed_if(op == Op::SMulExtended), x, y),
            };
            [low, b.zext_or_trunc(high, b.ty(low))]
        })?;
        low.extend(high);
        self.define(inst, &low)
    }

    fn integer_dot(&mut self, inst: Instruction<'_>) -> Result<()> {
        use Op::*;
        let ty = self.result_scalar(inst, Class::Int)?;
        let [x, y] = self.operands(inst, Class::Int)?.map(|operand| match operand.len() {
            // A scalar is four packed bytes.
            1 => self.b.reinterpret(&operand, Type::I8),
            _ => operand.into_iter().collect(),
        });
        let accumulator = match inst.op {
            SDot | UDot | SUDot => None,
            _ => self.value_of_type(inst.word(4)?, self.result_type(inst)?)?.first().copied(),
        };
        let signs = [!matches!(inst.op, UDot | UDotAccSat), matches!(inst.op, SDot | SDotAccSat)].map(Sign::signed_if);
        let sum = self.b.integer_dot((signs[0], &x), (signs[1], &y), ty, accumulator);
        self.define(inst, &[sum])
    }

    fn convert(&mut self, inst: Instruction<'_>, convert: Convert, [from, to]: [Class; 2]) -> Result<()> {
        let ty = self.result_scalar(inst, to)?;
        self.map(inst, from, &|b, [x]| b.convert(convert, x, ty))
    }

    fn convert_float(&mut self, inst: Instruction<'_>) -> Result<()> {
        let ty = self.result_scalar(inst, Class::Float)?;
        let Some(mode) = self.module.decorations.of(inst.word(1)?).get(Decoration::FPRoundingMode) else {
            return self.map(inst, Class::Float, &|b, [x]| b.convert_float(x, ty));
        };
        let rounding = match enumerant(mode, FPRoundingMode::from_u32, "rounding mode")? {
            FPRoundingMode::RTE => Rounding::NearestEven,
            FPRoundingMode::RTZ => Rounding::TowardZero,
            FPRoundingMode::RTP => Rounding::Up,
            FPRoundingMode::RTN => Rounding::Down,
        };
        self.map(inst, Class::Float, &|b, [x]| b.convert_rounding(x, ty, rounding))
    }

    /// Between numbers and device addresses, which are held as an I64.
    fn bitcast(&mut self, inst: Instruction<'_>) -> Result<()> {
        let (result, id) = (self.result_type(inst)?, inst.word(2)?);
        let source = self.operand(id)?;
        let [from, to] = [source.ty, result].map(|ty| match (&self.types[ty], self.types[ty].kind.parts()) {
            (_, &[Type::I64]) => (Type::I64, 64),
            (info, _) if info.is_scalar_or_vector() && info.scalar != Type::Bool => {
                (info.scalar, info.scalar.bits() * info.scalars)
            }
            _ => (Type::Void, 0),
        });
        let scalars = self.scalars_of(source);
        let converted = match (inst.op, from.0.is_int() && to.0.is_int()) {
            (Op::Bitcast, _) if from.1 == to.1 && from.1 > 0 => self.b.reinterpret(&scalars, to.0),
            (Op::ConvertPtrToU | Op::ConvertUToPtr, true) => {
                let address = self.b.reinterpret(&scalars, Type::I64)[0];
                [self.b.zext_or_trunc(address, to.0)].into_iter().collect()
            }
            _ => return Err(self.is_not(id, format_args!("as many bits as {}", self.types.describe(result)))),
        };
        self.define(inst, &converted)
    }

    /// A matrix with the number of its rows; a vector is one column.
    pub(super) fn matrix(&mut self, inst: Instruction<'_>, id: Id) -> Result<(Scalars, usize)> {
        let ty = self.result_scalar(inst, Class::Float)?;
        self.set_float_flags(inst.word(1)?, ty);
        let operand = self.operand(id)?;
        let info = &self.types[operand.ty];
        let rows = match info.sequence().filter(|_| info.scalar == ty) {
            Some(columns) if columns.shape == Shape::Matrix => self.types[columns.element].scalars,
            _ if info.scalar == ty && info.is_scalar_or_vector() => info.scalars,
            _ => return Err(self.is_not(id, format_args!("a vector or matrix of {ty}"))),
        };
        Ok((self.scalars_of(operand), rows as usize))
    }

    fn linear_algebra(&mut self, inst: Instruction<'_>) -> Result<()> {
        let (left, left_rows) = self.matrix(inst, inst.word(2)?)?;
        if inst.op == Op::Transpose {
            return self.define(inst, &Builder::transpose(&left, left_rows));
        }
        let (right, right_rows) = self.matrix(inst, inst.word(3)?)?;
        let product = match inst.op {
            Op::MatrixTimesScalar if right.len() == 1 => self.b.scale(&left, right[0]),
            Op::OuterProduct => self.b.outer_product(&left, &right),
            Op::VectorTimesMatrix if left.len() == right_rows => self.b.vector_times_matrix(&left, &right),
            Op::MatrixTimesVector if left.len() == left_rows * right.len() => self.b.matrix_times_vector(&left, &right),
            Op::MatrixTimesMatrix if left.len() == left_rows * right_rows => {
                self.b.matrix_times_matrix(&left, &right, right_rows)
            }
            _ => return Err(self.is_not(inst.word(3)?, "of a size that fits the first operand")),
        };
        self.define(inst, &product)
    }
}
