//! Interpolation and exports.

use lgc::ir::{Attribute, Export, ParameterVertex, Type, Value};
use smallvec::smallvec;

use super::{Arguments, Lowering};
use crate::llvm::sys::Val;

impl Lowering<'_> {
    pub(super) fn interpolate(&self, attribute: Attribute, ty: Type, operands: [Value; 3]) -> Val {
        let m = self.m;
        let [i, j, mask] = operands.map(|operand| self.get(operand));
        let (channel, index) = (m.u32(attribute.channel), m.u32(attribute.index));
        if ty == Type::F16 {
            let high = m.bool(attribute.high_half);
            let partial = m.plain("amdgcn.interp.p1.f16", Type::F32, &[i, channel, index, high, mask]);
            m.plain("amdgcn.interp.p2.f16", ty, &[partial, j, channel, index, high, mask])
        } else {
            let partial = m.plain("amdgcn.interp.p1", ty, &[i, channel, index, mask]);
            m.plain("amdgcn.interp.p2", ty, &[partial, j, channel, index, mask])
        }
    }

    pub(super) fn read_parameter(&self, attribute: Attribute, vertex: ParameterVertex, mask: Value) -> Val {
        let m = self.m;
        let arguments = [m.u32(vertex as u32), m.u32(attribute.channel), m.u32(attribute.index), self.get(mask)];
        m.bitcast(m.plain("amdgcn.interp.mov", Type::F32, &arguments), m.ty(Type::I32))
    }

    pub(super) fn export(&self, export: Export, values: &[Value]) -> Val {
        let m = self.m;
        let (name, ty, count) = match export.compressed {
            true => ("amdgcn.exp.compr", m.ty(Type::F16).vector(2), 2),
            false => ("amdgcn.exp", m.ty(Type::F32), 4),
        };
        let mut arguments: Arguments = smallvec![m.u32(export.target.number()), m.u32(export.enable_mask(values))];
        let source = |value: &Value| value.present().map_or(ty.poison(), |value| m.bitcast(self.data(value), ty));
        arguments.extend(values.iter().take(count).map(source));
        arguments.extend([m.bool(export.done), m.bool(export.valid_mask)]);
        m.intrinsic(name, &[ty], m.ty(Type::Void), &arguments)
    }
}
