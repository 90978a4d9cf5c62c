//! The end of a fragment shader: its exports, or the registers that it leaves for an export shader.

use lgc::ir::{Builder, Export, ExportTarget, Op, Slot, Type, Value};

use super::Outputs;
use crate::ops::color_export::{self, ColorOutput};
use crate::plan::Plan;

pub(super) fn export(b: &mut Builder, plan: &Plan, outputs: &Outputs) {
    let fragment = &plan.fragment;
    let mut value_of = |slot: Slot, ty: Type| match outputs.get(&slot) {
        Some(&value) => {
            let dword = b.widen_to_dword(value);
            b.narrow_from_dword(dword, ty)
        }
        None => b.undef(ty),
    };
    let [z, stencil, mask] =
        fragment.depth_slots().map(|slot| slot.map_or(Value::NONE, |slot| value_of(slot, Type::F32)));
    let depth = fragment.depth_outputs.contains(&true).then_some([z, stencil, mask, Value::NONE]);
    let mut colors = Vec::new();
    for color in &fragment.colors {
        let component = |channel: usize| match color.written >> channel & 1 {
            0 => Value::NONE,
            _ => value_of(Slot::Generic(4 * color.location as u16 + channel as u16), color.ty),
        };
        colors.push(ColorOutput {
            location: color.location,
            ty: color.ty,
            signed: color.signed,
            components: std::array::from_fn(component),
        });
    }
    if !fragment.defers_export {
        return color_export::export(
            b,
            plan.state,
            &colors,
            depth.map(|values| (Export::new(ExportTarget::Depth), values)),
        );
    }

    // One VGPR for each component of each entry of `.colorExports`, where the depth export is first.
    let counted =
        colors.iter().zip(&fragment.colors).map(|(output, color)| &output.components[..color.components() as usize]);
    let values = depth.iter().map(|values| &values[..]).chain(counted).flatten();
    let to_dword = |&value: &Value| if b.is_undef(value) { b.undef(Type::I32) } else { b.widen_to_dword(value) };
    let registers: Vec<Value> = values.map(to_dword).collect();
    b.effect(Op::PassOn { sgprs: 0 }, &registers);
}
