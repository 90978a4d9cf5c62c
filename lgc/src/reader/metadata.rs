//! Reads the pipeline state from a module's named metadata.
//!
//! Most nodes are one of LLPC's structs as a list of dwords, without its trailing zeros.

use std::num::NonZeroU32;

use super::llvm::{Module, Value};
use super::{Source, text};
use crate::state::*;
use crate::{ApiStage, Bytes, Dwords, Error, Result};

const MAX_WORKGROUP_INVOCATIONS: u32 = 1024;

/// The dwords of one node. Those past its end are zero.
#[derive(Default)]
struct Fields(Vec<u32>);

impl Fields {
    fn of(node: Value) -> Result<Self> {
        Self::of_operands(&node.metadata_operands(), 0)
    }

    fn of_operands(operands: &[Option<Value>], skip: usize) -> Result<Self> {
        let mut dwords = Vec::with_capacity(operands.len());
        for (index, operand) in operands.iter().enumerate().skip(skip) {
            let not_integer = || Error::invalid(format_args!("operand {index} must be an integer constant"));
            let operand = operand.ok_or_else(not_integer)?;
            // Older files hold an immutable sampler as a vector.
            for element in operand.vector_elements().unwrap_or_else(|| vec![operand]) {
                dwords.push(element.as_integer().ok_or_else(not_integer)? as u32);
            }
        }
        Ok(Self(dwords))
    }

    fn get(&self, index: usize) -> u32 {
        self.0.get(index).copied().unwrap_or(0)
    }

    fn flag(&self, index: usize) -> bool {
        self.get(index) != 0
    }

    /// A C++ `bool`, of which a dword holds four.
    fn byte_flag(&self, index: usize, byte: usize) -> bool {
        self.get(index).to_le_bytes()[byte] != 0
    }

    fn nonzero(&self, index: usize) -> Option<NonZeroU32> {
        NonZeroU32::new(self.get(index))
    }

    fn choice<T: TryFrom<u32, Error = Error>>(&self, index: usize) -> Result<T> {
        T::try_from(self.get(index)).map_err(|error| error.at(format_args!("operand {index}")))
    }

    /// For enums in which 0 means that the shader did not say.
    fn choice_or_default<T: TryFrom<u32, Error = Error> + Default>(&self, index: usize) -> Result<T> {
        if self.flag(index) { self.choice(index) } else { Ok(T::default()) }
    }

    fn at_most(&self, index: usize, limit: u32, what: &str) -> Result<u32> {
        match self.get(index) {
            value if value <= limit => Ok(value),
            value => Err(Error::limit(format_args!("{value} {what} are more than the limit of {limit}"))),
        }
    }

    fn hash(&self) -> [u64; 2] {
        [0, 2].map(|low| u64::from(self.get(low)) | u64::from(self.get(low + 1)) << 32)
    }
}

struct Reader<'a> {
    module: &'a Module,
    source: &'a Source,
}

pub fn read_state(module: &Module, source: &Source) -> Result<PipelineState> {
    let reader = Reader { module, source };
    let mut state = PipelineState {
        client: String::from_utf8_lossy(&reader.string("lgc.client")?).into_owned(),
        link_mode: reader.one("lgc.unlinked", |fields| fields.choice(0))?,
        options: reader.one("lgc.options", |fields| Ok(options(fields)))?,
        layout: reader.layout()?,
        device_index: reader.one("lgc.device.index", |fields| Ok(fields.get(0)))?,
        vertex_inputs: reader.list("lgc.vertex.inputs", usize::MAX, vertex_input)?,
        color_targets: reader.list("lgc.color.export.formats", MAX_COLOR_TARGETS, color_target)?,
        color_export: reader.one("lgc.color.export.state", |fields| {
            Ok(ColorExportState { alpha_to_coverage: fields.flag(0), dual_source_blend: fields.flag(1) })
        })?,
        input_assembly: reader.one("lgc.input.assembly.state", input_assembly)?,
        rasterizer: reader.one("lgc.rasterizer.state", rasterizer)?,
        tessellation: reader.one("llpc.tessellation.mode", tessellation_mode)?,
        geometry: reader.one("llpc.geometry.mode", geometry_mode)?,
        fragment: reader.one("llpc.fragment.mode", fragment_mode)?,
        compute: reader.one("llpc.compute.mode", compute_mode)?,
        pal_metadata: reader.string("amdgpu.pal.metadata.msgpack")?,
        ..PipelineState::default()
    };
    for stage in ApiStage::ALL {
        let suffix = stage.abbreviation();
        state.shader_options[stage] = reader.one(&format!("lgc.options.{suffix}"), shader_options)?;
        state.shader_modes[stage] = reader.one(&format!("llpc.shader.mode.{suffix}"), shader_mode)?;
    }
    Ok(state)
}

impl Reader<'_> {
    fn error(&self, name: &str, node: usize, error: &Error) -> Error {
        let line = text::metadata_line(&self.source.text, name, node);
        self.source.error_at(line, &format!("in metadata !{name}"), error)
    }

    /// Decodes metadata that has one node. A missing node is all zeros.
    fn one<T>(&self, name: &str, decode: impl Fn(&Fields) -> Result<T>) -> Result<T> {
        let fields = self.module.named_metadata(name).first().map_or(Ok(Fields::default()), |&node| Fields::of(node));
        fields.and_then(|fields| decode(&fields)).map_err(|error| self.error(name, 0, &error))
    }

    fn list<T>(&self, name: &str, limit: usize, decode: impl Fn(&Fields) -> Result<T>) -> Result<Option<Vec<T>>> {
        let nodes = self.module.named_metadata(name);
        if nodes.len() > limit {
            return Err(self.error(name, limit, &Error::limit(format_args!("there are more than {limit} entries"))));
        }
        let decode =
            |(index, &node)| Fields::of(node).and_then(|f| decode(&f)).map_err(|e| self.error(name, index, &e));
        (!nodes.is_empty()).then(|| nodes.iter().enumerate().map(decode).collect()).transpose()
    }

    fn string(&self, name: &str) -> Result<Vec<u8>> {
        match self.module.named_metadata(name).first().and_then(|node| node.metadata_operands().first().copied()) {
            None => Ok(Vec::new()),
            Some(operand) => (operand.and_then(Value::metadata_string).map(<[u8]>::to_vec))
                .ok_or_else(|| self.error(name, 0, &Error::invalid("operand 0 must be a string"))),
        }
    }

    /// The nodes are listed depth first, and a table says how many of those after it are its own.
    fn layout(&self) -> Result<Option<Layout>> {
        const NAME: &str = "lgc.user.data.nodes";
        let listed = self.module.named_metadata(NAME);
        let mut rest = listed.iter().enumerate();
        let mut next = |in_table| {
            let (index, &node) = rest.next()?;
            let node = user_data_node(node, in_table).map_err(|error| self.error(NAME, index, &error));
            Some(node.map(|(node, children)| (index, node, children)))
        };
        let mut nodes = Vec::new();
        while let Some(root) = next(false) {
            let (root_index, mut root, count) = root?;
            if let Some(Node { kind: NodeKind::Table(children), .. }) = &mut root {
                for found in 0..count {
                    let missing =
                        || Error::invalid(format_args!("the table has {count} nodes, but only {found} follow"));
                    let (_, child, _) = next(true).ok_or_else(|| self.error(NAME, root_index, &missing()))??;
                    children.extend(child);
                }
            }
            nodes.extend(root);
        }
        Ok((!listed.is_empty()).then_some(Layout { nodes }))
    }
}

/// A node, unless it is of a kind that nothing can use, and the number of its children.
fn user_data_node(node: Value, in_table: bool) -> Result<(Option<Node>, u32)> {
    let operands = node.metadata_operands();
    let name = operands.first().and_then(|operand| operand.and_then(Value::metadata_string));
    let name = name.ok_or_else(|| Error::invalid("operand 0 must be a string that names the node's type"))?;
    let fields = Fields::of_operands(&operands, 1)?;
    let descriptor = |kind| {
        let (samplers, _) = fields.0.get(5..).unwrap_or_default().as_chunks();
        let binding = Descriptor::new(kind, fields.get(2), fields.get(3));
        NodeKind::Descriptor(Descriptor {
            stride: Dwords(fields.get(4)),
            immutable_samplers: samplers.to_vec(),
            ..binding
        })
    };
    let kind = match &*String::from_utf8_lossy(name) {
        "DescriptorResource" => descriptor(DescriptorKind::Resource),
        "DescriptorSampler" => descriptor(DescriptorKind::Sampler),
        "DescriptorCombinedTexture" => descriptor(DescriptorKind::CombinedTexture),
        "DescriptorTexelBuffer" => descriptor(DescriptorKind::TexelBuffer),
        "DescriptorFmask" => descriptor(DescriptorKind::Fmask),
        "DescriptorBuffer" => descriptor(DescriptorKind::Buffer),
        "DescriptorBufferCompact" => descriptor(DescriptorKind::CompactBuffer),
        "InlineBuffer" => descriptor(DescriptorKind::InlineBuffer),
        // The older spelling of an inline buffer.
        "PushConst" if in_table => descriptor(DescriptorKind::InlineBuffer),
        "DescriptorTableVaPtr" if in_table => return Err(Error::invalid("a table cannot hold another table")),
        "DescriptorTableVaPtr" => NodeKind::Table(Vec::new()),
        "PushConst" => NodeKind::PushConstants,
        "IndirectUserDataVaPtr" => NodeKind::VertexBufferTable { table_size: Dwords(fields.get(2)) },
        "StreamOutTableVaPtr" => NodeKind::StreamOutTable { table_size: Dwords(fields.get(2)) },
        name if name == "Unknown" || name.starts_with("DescriptorReserved") => return Ok((None, 0)),
        name => return Err(Error::invalid(format_args!("unknown user data node type {name:?}"))),
    };
    Ok((Some(Node { offset: Dwords(fields.get(0)), size: Dwords(fields.get(1)), kind }), fields.get(2)))
}

/// The dwords that are skipped here and in [`shader_options`] concern later chips.
fn options(fields: &Fields) -> Options {
    Options {
        hash: fields.hash(),
        include_disassembly: fields.flag(4),
        reconfigure_workgroup_layout: fields.flag(5),
        include_ir: fields.flag(6),
        full_subgroups: fields.byte_flag(10, 0),
        shadow_descriptor_table: Some(fields.get(13)).filter(|&high| high != u32::MAX),
        allow_null_descriptor: fields.flag(14),
        disable_image_resource_check: fields.flag(15),
        interpolate_per_sample: fields.flag(19),
        page_migration: fields.flag(20),
    }
}

fn shader_options(fields: &Fields) -> Result<ShaderOptions> {
    Ok(ShaderOptions {
        hash: fields.hash(),
        trap_present: fields.flag(4),
        debug_mode: fields.flag(5),
        allow_re_z: fields.flag(6),
        vgpr_limit: fields.nonzero(7),
        sgpr_limit: fields.nonzero(8),
        max_workgroups_per_cu: fields.nonzero(9),
        load_scalarizer_threshold: fields.nonzero(14),
        use_si_scheduler: fields.byte_flag(15, 0),
        update_descriptors_in_elf: fields.byte_flag(15, 1),
        unroll_threshold: fields.nonzero(16),
        // Files from before this option existed have another in its place.
        fp32_denorm_override: fields.choice(17).unwrap_or_default(),
        force_unroll_count: fields.nonzero(19),
        disable_unroll: fields.byte_flag(20, 0),
        disable_licm_threshold: fields.nonzero(21),
        unroll_hint_threshold: fields.nonzero(22),
        dont_unroll_hint_threshold: fields.nonzero(23),
    })
}

fn vertex_input(fields: &Fields) -> Result<VertexInput> {
    Ok(VertexInput {
        location: fields.get(0),
        binding: fields.get(1),
        offset: Bytes(fields.get(2)),
        stride: Bytes(fields.get(3)),
        data_format: fields.choice(4)?,
        num_format: fields.choice(5)?,
        rate: match fields.get(6) {
            u32::MAX => InputRate::Vertex,
            divisor => InputRate::Instance { divisor },
        },
    })
}

fn color_target(fields: &Fields) -> Result<ColorTarget> {
    Ok(ColorTarget {
        data_format: fields.choice(0)?,
        num_format: fields.choice(1)?,
        blend: fields.flag(2),
        blend_reads_source_alpha: fields.flag(3),
    })
}

fn input_assembly(fields: &Fields) -> Result<InputAssemblyState> {
    Ok(InputAssemblyState {
        topology: fields.choice(0)?,
        patch_control_points: fields.at_most(1, MAX_PATCH_VERTICES, "patch control points")?,
        disable_vertex_reuse: fields.flag(2),
        switch_winding: fields.flag(3),
        multiview: fields.flag(4),
    })
}

fn rasterizer(fields: &Fields) -> Result<RasterizerState> {
    Ok(RasterizerState {
        discard: fields.flag(0),
        inner_coverage: fields.flag(1),
        per_sample_shading: fields.flag(2),
        samples: fields.at_most(3, 64, "samples")?,
        sample_pattern_index: fields.get(4),
        user_clip_plane_mask: fields.get(5),
        // Older files have the polygon mode here.
        provoking_vertex: fields.choice(6).unwrap_or_default(),
    })
}

fn shader_mode(fields: &Fields) -> Result<ShaderMode> {
    let float = |index| Ok::<_, Error>(FloatMode { round: fields.choice(index)?, denorm: fields.choice(index + 1)? });
    Ok(ShaderMode { fp16: float(0)?, fp32: float(2)?, fp64: float(4)?, uses_subgroup_size: fields.flag(6) })
}

fn tessellation_mode(fields: &Fields) -> Result<TessellationMode> {
    Ok(TessellationMode {
        spacing: fields.choice_or_default(0)?,
        order: fields.choice_or_default(1)?,
        primitive: fields.choice_or_default(2)?,
        point_mode: fields.flag(3),
        output_vertices: match fields.at_most(4, MAX_PATCH_VERTICES, "output vertices")? {
            0 => MAX_PATCH_VERTICES,
            count => count,
        },
    })
}

fn geometry_mode(fields: &Fields) -> Result<GeometryMode> {
    Ok(GeometryMode {
        input: fields.choice(0)?,
        output: fields.choice(1)?,
        // The widths of VGT_GS_INSTANCE_CNT and VGT_GS_MAX_VERT_OUT.
        invocations: fields.at_most(2, 127, "invocations")?.max(1),
        max_vertices: fields.at_most(3, 1024, "output vertices")?,
    })
}

fn fragment_mode(fields: &Fields) -> Result<FragmentMode> {
    Ok(FragmentMode {
        pixel_center_integer: fields.flag(0),
        early_tests: fields.flag(1),
        post_depth_coverage: fields.flag(2),
        early_and_late_tests: fields.flag(3),
        conservative_depth: fields.choice(4)?,
        conservative_stencil_front: fields.choice(5)?,
        conservative_stencil_back: fields.choice(6)?,
    })
}

fn compute_mode(fields: &Fields) -> Result<ComputeMode> {
    let mode = ComputeMode { workgroup_size: [0, 1, 2].map(|axis| fields.get(axis).max(1)) };
    if mode.workgroup_size.iter().any(|&size| size > MAX_WORKGROUP_INVOCATIONS) {
        let [x, y, z] = mode.workgroup_size;
        let message = format_args!("a workgroup of {x}x{y}x{z} has more than {MAX_WORKGROUP_INVOCATIONS} invocations");
        return Err(Error::limit(message));
    }
    Ok(mode)
}
