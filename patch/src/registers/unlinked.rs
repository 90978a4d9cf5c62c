//! What a part tells the linker: the glue that it needs, and where its built-in varyings are.

use lgc::ir::{Slot, Type};
use lgc::state::MAX_COLOR_TARGETS;
use pal_metadata::{ColorExport, Pipeline, Value, VertexInput};

use crate::plan::{AttributeSource, Plan};

/// Pairs of a [`built_in_row`] and the parameter that exports it.
pub const BUILT_IN_PARAMETERS_KEY: &str = ".builtInParameters";

/// Names four elements of a built-in: its SPIR-V number, with the index of the row from bit 16 up.
fn built_in_row(first: Slot) -> u32 {
    match first {
        Slot::BuiltIn(built_in, element) => built_in.number() | u32::from(element / 4) << 16,
        _ => u32::MAX,
    }
}

/// As LLVM mangles it.
fn type_name(ty: Type, components: usize) -> String {
    if components == 1 { ty.to_string() } else { format!("v{components}{ty}") }
}

pub(super) fn write(pipeline: &mut Pipeline, plan: &Plan) {
    // Each component takes a VGPR, so only 32-bit ones can be listed as a vector.
    let continues = |&(first, ty): &(Slot, Type), &(second, next_ty): &(Slot, Type)| {
        ty == next_ty
            && ty.bits() == 32
            && first.offset_by(1) == second
            && !matches!(second, Slot::Generic(index) if index % 4 == 0)
    };
    let describe = |run: &[(Slot, Type)]| match run[0] {
        (Slot::Generic(index), ty) => Some(VertexInput {
            location: (index / 4).into(),
            component: (index % 4).into(),
            type_name: type_name(ty, run.len()),
        }),
        _ => None,
    };
    let inputs: Vec<VertexInput> = plan.vertex_inputs.deferred.chunk_by(continues).filter_map(describe).collect();
    pipeline.vertex_inputs = Some(inputs).filter(|inputs| !inputs.is_empty());
    pipeline.color_exports = plan.fragment.defers_export.then(|| color_exports(plan));

    let deferred = (0..).zip(&plan.parameters.attributes).filter_map(|(index, attribute)| match attribute.source {
        AttributeSource::Deferred(row) => Some([built_in_row(row), index]),
        _ => None,
    });
    pipeline.fragment_built_in_inputs =
        Some(deferred.flatten().collect::<Vec<u32>>()).filter(|pairs| !pairs.is_empty());
    let exported =
        plan.parameters.built_in_rows.iter().flat_map(|&(row, parameter)| [built_in_row(row), parameter.into()]);
    if !plan.parameters.built_in_rows.is_empty() {
        pipeline.other.insert(BUILT_IN_PARAMETERS_KEY.into(), Value::Array(exported.map(Value::from).collect()));
    }
}

/// The depth export comes first, as the target after the last colour, with the mask of its channels for a location.
fn color_exports(plan: &Plan) -> Vec<ColorExport> {
    let depth_mask = plan.fragment.depth_outputs.iter().rev().fold(0, |mask, &written| mask << 1 | u32::from(written));
    let depth = (depth_mask != 0).then(|| ColorExport {
        hardware_target: MAX_COLOR_TARGETS as u32,
        location: depth_mask,
        is_signed: false,
        type_name: type_name(Type::F32, 4),
    });
    let colors = (0..).zip(&plan.fragment.colors).map(|(hardware_target, color)| ColorExport {
        hardware_target,
        location: color.location,
        is_signed: color.signed,
        type_name: type_name(color.ty, color.components() as usize),
    });
    depth.into_iter().chain(colors).collect()
}
