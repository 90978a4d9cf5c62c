//! The function's contract with the hardware: its registers, its attributes and its constant data.

use std::num::NonZeroU32;

use lgc::ir::{Denormals, FloatControls, HwShader, Op, Rounding, Type, Value};
use lgc::{Error, HwStage, Result, compute_unit};

use super::Lowering;
use crate::llvm::opaque::OpaqueZero;
use crate::llvm::sys::{AddressSpace, CallingConvention, Module, Opcode, Ty, Val};
use crate::machine_code::MAX_WAVES_PER_SIMD;

const WAVE_SIZE: u32 = 64;
/// LLVM fails if the operands of one instruction do not fit beside what spill code needs, so a lower limit is raised.
const MIN_VGPRS: u32 = 24;
const MIN_SGPRS_PAST_ARGUMENTS: u32 = 24;
/// The longest run of registers that LLVM has a class for.
const MAX_ARRAY_VGPRS: u32 = 32;

/// In about instructions, of a loop once it is unrolled. Shaders gain more from it than LLVM's default allows for.
const UNROLL_THRESHOLD: Option<NonZeroU32> = NonZeroU32::new(700);

/// The operand of `s_setreg` for the low 8 bits of `MODE`: the register's number, and the size less one.
const FLOAT_MODE_BITS: u32 = 1 | 7 << 11;

pub struct EntryPoint {
    pub function: Val,
    stage: HwStage,
    result: Ty,
    arguments: Vec<Val>,
    data: Vec<Val>,
    pub(super) zero: OpaqueZero,
    /// The float controls at the start, and each that the function sets.
    pub(super) float_modes: Vec<FloatControls>,
}

impl EntryPoint {
    pub(super) fn declare(m: &Module, shader: &HwShader) -> Self {
        // The convention also tells LLVM where the global table and the scratch offset are.
        let convention = match shader.stage {
            HwStage::Hs => CallingConvention::LLVMAMDGPUHSCallConv,
            HwStage::Gs => CallingConvention::LLVMAMDGPUGSCallConv,
            HwStage::Vs => CallingConvention::LLVMAMDGPUVSCallConv,
            HwStage::Ps => CallingConvention::LLVMAMDGPUPSCallConv,
            HwStage::Cs => CallingConvention::LLVMAMDGPUCSCallConv,
        };
        let sgprs = usize::from(shader.sgprs);
        let parameters = vec![m.ty(Type::I32); sgprs + usize::from(shader.vgprs)];
        let result = result_type(m, shader);
        let (function, arguments) = m.add_function(shader.symbol, convention, result, &parameters, sgprs);
        let float_modes = float_modes(shader);
        set_attributes(m, function, shader, float_modes.len() > 1);
        if float_modes.iter().any(|mode| mode.rounding16_64 != Rounding::NearestEven) {
            // Otherwise LLVM sets round-to-nearest after a 16-bit interpolation or a change of mode.
            m.set_flag(function, "strictfp");
        }
        let zero = OpaqueZero::new(function);
        Self { function, stage: shader.stage, result, arguments, data: Vec::new(), zero, float_modes }
    }

    pub(super) fn add_data(&mut self, m: &Module, bytes: &[u8]) -> Val {
        let global = m.add_data(&self.data_symbol(self.data.len()), bytes, 16);
        self.data.push(global);
        global
    }

    /// The I64 address of some data. LLVM's own way under PAL is absolute, and would leave the loader a relocation.
    pub(super) fn address_of(&self, m: &Module, global: Val) -> Val {
        let symbol = self.data_symbol(self.data.iter().position(|&data| data == global).unwrap_or_default());
        // Each addend is the distance from the end of `s_getpc_b64` to that literal.
        let text = format!(
            "s_getpc_b64 vcc\ns_add_u32 $0, vcc_lo, {symbol}@rel32@lo+4\ns_addc_u32 $1, vcc_hi, {symbol}@rel32@hi+12"
        );
        let halves = m.assembly(&text, "=s,=s,~{vcc},~{scc}", m.structure(&[m.ty(Type::I32); 2]));
        m.bitcast(m.vector(&[0, 1].map(|half| m.field(halves, half))), m.ty(Type::I64))
    }

    /// Until now loads have named the data itself, so that LLVM could fold them.
    pub fn address_data_from_pc(&self, m: &Module) -> Result<()> {
        for &global in self.data.iter().filter(|global| !global.users().is_empty()) {
            m.prepend_to(self.function);
            let pointer = m.cast(Opcode::LLVMIntToPtr, self.address_of(m, global), m.pointer(AddressSpace::Constant));
            m.replace_address(global, pointer)?;
        }
        Ok(())
    }

    fn data_symbol(&self, index: usize) -> String {
        format!("{}_data{index}", self.stage)
    }
}

/// LLVM returns integers in SGPRs and floats in VGPRs, and ends the wave only in a function that returns nothing.
fn result_type(m: &Module, shader: &HwShader) -> Ty {
    let counts = shader.function.insts().find_map(|(value, inst)| match inst.op {
        Op::PassOn { sgprs } => Some((usize::from(sgprs), shader.function.operands(value).len())),
        _ => None,
    });
    counts.map_or(m.ty(Type::Void), |(sgprs, all)| {
        let field = |index| m.ty(if index < sgprs { Type::I32 } else { Type::F32 });
        m.structure(&(0..all.max(1)).map(field).collect::<Vec<_>>())
    })
}

fn float_modes(shader: &HwShader) -> Vec<FloatControls> {
    let later = shader.function.insts().filter_map(|(_, inst)| match inst.op {
        Op::SetFloatMode(controls) => Some(controls),
        _ => None,
    });
    std::iter::once(shader.function.float_controls()).chain(later).collect()
}

fn set_attributes(m: &Module, function: Val, shader: &HwShader, mode_changes: bool) {
    let options = &shader.options;
    let group_size = shader.workgroup_size.max(WAVE_SIZE);
    m.set_attribute(function, "amdgpu-flat-work-group-size", format_args!("1,{group_size}"));
    if shader.stage == HwStage::Ps {
        // LLVM would drop the inputs that are unused, and move the rest down. Their places are settled already.
        m.set_attribute(function, "InitialPSInputAddr", u16::MAX);
    }

    let controls = shader.function.float_controls();
    let denormals = |denormals| match denormals {
        _ if mode_changes => "dynamic,dynamic",
        Denormals::Flush => "preserve-sign,preserve-sign",
        Denormals::FlushResults => "preserve-sign,ieee",
        Denormals::FlushInputs => "ieee,preserve-sign",
        Denormals::Preserve => "ieee,ieee",
    };
    m.set_attribute(function, "denormal-fp-math", denormals(controls.denormals16_64));
    m.set_attribute(function, "denormal-fp-math-f32", denormals(controls.denormals32));

    let vgpr_limit = options.vgpr_limit.map(|limit| limit.get().max(MIN_VGPRS));
    let sgpr_limit =
        options.sgpr_limit.map(|limit| limit.get().max(u32::from(shader.sgprs) + MIN_SGPRS_PAST_ARGUMENTS));
    let limits = [
        ("amdgpu-num-vgpr", vgpr_limit),
        // LLVM would move an array into more consecutive registers than the limit has.
        ("amdgpu-promote-alloca-to-vector-max-regs", vgpr_limit.map(|limit| (limit / 4).min(MAX_ARRAY_VGPRS))),
        ("amdgpu-num-sgpr", sgpr_limit),
        ("amdgpu-unroll-threshold", options.unroll_threshold.or(UNROLL_THRESHOLD).map(NonZeroU32::get)),
    ];
    for (key, limit) in limits {
        if let Some(limit) = limit {
            m.set_attribute(function, key, limit.min(u16::MAX.into()));
        }
    }
    if let Some(groups) = options.max_workgroups_per_cu {
        let waves = groups.get().saturating_mul(group_size.div_ceil(WAVE_SIZE)).div_ceil(compute_unit::SIMDS);
        m.set_attribute(function, "amdgpu-waves-per-eu", format_args!("1,{}", waves.min(MAX_WAVES_PER_SIMD)));
    }
}

impl Lowering<'_> {
    /// A merged stage starts with no exec mask.
    pub(super) fn enable_lanes(&self) {
        if matches!(self.shader.stage, HwStage::Hs | HwStage::Gs) {
            self.m.plain("amdgcn.init.exec", Type::Void, &[self.m.ty(Type::I64).constant(u64::MAX)]);
        }
    }

    pub(super) fn argument(&self, register: Op) -> Result<Val> {
        let (sgprs, vgprs) = self.entry.arguments.split_at(self.shader.sgprs.into());
        let argument = match register {
            Op::Sgpr(index) => sgprs.get(usize::from(index)),
            Op::Vgpr(index) => vgprs.get(usize::from(index)),
            _ => None,
        };
        argument.copied().ok_or_else(|| Error::internal(format_args!("the stage has no argument {register:?}")))
    }

    pub(super) fn pass_on(&mut self, sgprs: u8, registers: &[Value]) -> Val {
        let m = self.m;
        let field = |(index, &value)| {
            m.bitcast(self.data(value), m.ty(if index < usize::from(sgprs) { Type::I32 } else { Type::F32 }))
        };
        let result = m.aggregate(self.entry.result, registers.iter().enumerate().map(field));
        *self.passed_on.insert(result)
    }

    pub(super) fn set_float_mode(&self, controls: FloatControls) -> Val {
        let m = self.m;
        m.plain("amdgcn.s.setreg", Type::Void, &[m.u32(FLOAT_MODE_BITS), m.u32(controls.register_bits())])
    }
}
