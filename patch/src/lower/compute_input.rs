//! The built-in inputs of a compute shader.

use lgc::ir::{Binary, Builder, BuiltIn, Value};
use pal_metadata::UserDataMapping;

use super::wave::{Wave, load_dwords, sgpr, vgpr};

pub(super) fn read(b: &mut Builder, wave: Wave, built_in: BuiltIn, element: u8) -> Option<Value> {
    let (axis, mode) = (usize::from(element.min(2)), wave.plan.state.compute);
    Some(match built_in {
        BuiltIn::WorkgroupSize => b.u32(mode.workgroup_size[axis]),
        BuiltIn::WorkgroupId => sgpr(b, wave.workgroup_id_sgpr(axis)),
        BuiltIn::NumWorkgroups => {
            let first = wave.user_data.sgpr(UserDataMapping::Workgroup)?;
            let (low, high, offset) = (sgpr(b, first), sgpr(b, first + 1), b.u32(4 * axis as u32));
            let address = b.concat(low, high);
            load_dwords(b, address, offset, 1)
        }
        BuiltIn::LocalInvocationId => local_id(b, wave)[axis],
        BuiltIn::GlobalInvocationId => {
            let (group, local) = (sgpr(b, wave.workgroup_id_sgpr(axis)), local_id(b, wave)[axis]);
            let first = b.imul_imm(group, mode.workgroup_size[axis]);
            b.iadd(first, local)
        }
        BuiltIn::LocalInvocationIndex => {
            let id = local_id(b, wave);
            flatten(b, id, mode.workgroup_size)
        }
        BuiltIn::NumSubgroups => b.u32(mode.invocations().div_ceil(Builder::WAVE_SIZE)),
        BuiltIn::SubgroupId if mode.invocations() <= Builder::WAVE_SIZE => b.u32(0),
        BuiltIn::SubgroupId => {
            let id = hardware_id(b, wave);
            let index = flatten(b, id, wave.plan.compute.hardware_size);
            b.binary_imm(Binary::UDiv, index, Builder::WAVE_SIZE.into())
        }
        _ => return None,
    })
}

fn flatten(b: &mut Builder, [x, y, z]: [Value; 3], size: [u32; 3]) -> Value {
    let rows = b.mul24_imm(z, size[1]);
    let row = b.iadd(rows, y);
    let before = b.mul24_imm(row, size[0]);
    b.iadd(before, x)
}

fn hardware_id(b: &mut Builder, wave: Wave) -> [Value; 3] {
    [0, 1, 2].map(|axis| if wave.plan.compute.hardware_size[usize::from(axis)] > 1 { vgpr(b, axis) } else { b.u32(0) })
}

fn local_id(b: &mut Builder, wave: Wave) -> [Value; 3] {
    let id @ [index, z, _] = hardware_id(b, wave);
    let Some(width) = wave.plan.compute.strip_width else { return id };
    let [columns, rows, _] = wave.plan.state.compute.workgroup_size;
    let divide =
        |b: &mut Builder, x: Value, by: u32| [Binary::UDiv, Binary::URem].map(|op| b.binary_imm(op, x, by.into()));
    let [strip, in_strip] = if width == columns { [b.u32(0), index] } else { divide(b, index, width * rows) };
    let quad = b.lshr_imm(in_strip, 2);
    let [quad_y, quad_x] = divide(b, quad, width / 2);
    let [x, y] = [(quad_x, 0), (quad_y, 1)].map(|(quad, bit)| {
        let (corner, within) = (b.shl_imm(quad, 1), b.bit_field(index, bit, 1));
        b.or(corner, within)
    });
    let strip_start = b.mul24_imm(strip, width);
    [b.iadd(strip_start, x), y, z]
}
