//! Points a fragment shader's attributes at the parameters that another part exports.

use lgc::{ApiStage, Error, Result};
use lgc9_patch::part::{is_primitive_id, pairs};
use pal_metadata::Registers;
use pal_metadata::registers::{Register, SpiPsInControl, SpiPsInputCntl, SpiVsOutConfig};

use crate::Part;

/// An attribute's offset for zeros in place of a parameter. With flat shading the same bit means something else.
const NO_PARAMETER: u32 = 0x20;

pub(crate) fn route(registers: &mut Registers, producer: &Part, consumer: &Part) -> Result<()> {
    match (&producer.pipeline().fragment_inputs, &consumer.pipeline().fragment_inputs) {
        (None, None) => {}
        (exported, read) if exported == read => return Ok(()),
        _ => {
            let cause = "the stages before the fragment shader were not compiled for the way that it packs its inputs";
            return Err(Error::cannot_link(cause));
        }
    }
    let built_ins = pairs(&consumer.pipeline().fragment_built_in_inputs);
    let is_full = registers.get::<SpiVsOutConfig>().vs_export_count() == SpiVsOutConfig::VS_EXPORT_COUNT_MAX;
    for attribute in 0..registers.get::<SpiPsInControl>().num_interp().min(SpiPsInputCntl::COUNT) {
        let control: SpiPsInputCntl = registers.get_at(attribute);
        if control.pt_sprite_tex() {
            continue;
        }
        let parameter = match built_ins.iter().find(|&&[_, index]| index == attribute) {
            Some(&[row, _]) => built_in_parameter(producer, row, is_full)?,
            None => {
                Some(control.offset() % NO_PARAMETER).filter(|location| producer.info.locations >> location & 1 != 0)
            }
        };
        let routed = match parameter {
            Some(parameter) => control.with_offset((control.offset() & NO_PARAMETER) | (parameter % NO_PARAMETER)),
            None => SpiPsInputCntl::default().with_offset(NO_PARAMETER),
        };
        registers.set_at(attribute, routed);
    }
    Ok(())
}

/// `None` if the producer does not write the built-in.
fn built_in_parameter(producer: &Part, row: u32, is_full: bool) -> Result<Option<u32>> {
    match producer.info.built_in_parameters.get(&row) {
        Some(&parameter) => Ok(Some(parameter.into())),
        None if is_primitive_id(row) && !producer.has(ApiStage::Geometry) => Err(Error::cannot_link(
            "the fragment shader reads the primitive's id, which the stages before it do not pass on",
        )),
        None if is_full => {
            Err(Error::cannot_link("no parameter is left for a built-in that the fragment shader reads"))
        }
        None => Ok(None),
    }
}
