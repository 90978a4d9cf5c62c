//! Writes the declarations and metadata that surround a DXIL function, as `dxc` would.

use std::collections::BTreeSet;

use lgc9::dxil::{Capture, Source};
use lgc9::source::{SourcePipeline, SourceShader};
use lgc9_tests::{Gpu, on_each_backend};

const TYPES: &str = r#"target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"
%dx.types.Handle = type { i8* }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.ResRet.f16 = type { half, half, half, half, i32 }
%dx.types.ResRet.f32 = type { float, float, float, float, i32 }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
%dx.types.ResRet.i64 = type { i64, i64, i64, i64, i32 }
%dx.types.ResRet.v20i32 = type { <20 x i32>, i32 }
%dx.types.CBufRet.i32 = type { i32, i32, i32, i32 }
%dx.types.CBufRet.f16 = type { half, half, half, half }
%dx.types.CBufRet.f16.8 = type { half, half, half, half, half, half, half, half }
%dx.types.Dimensions = type { i32, i32, i32, i32 }
%dx.types.fouri32 = type { i32, i32, i32, i32 }
%dx.types.twoi32 = type { i32, i32 }
%dx.types.i32c = type { i32, i1 }
%dx.types.splitdouble = type { i32, i32 }
%Resource = type { i32 }
"#;

/// The first word of an annotation: a kind, and these bits.
pub mod kind {
    pub const TEXTURE_2D: u32 = 2;
    pub const TEXTURE_2D_MS: u32 = 3;
    pub const TEXTURE_3D: u32 = 4;
    pub const TEXTURE_CUBE: u32 = 5;
    pub const TEXTURE_2D_ARRAY: u32 = 7;
    pub const TYPED: u32 = 10;
    pub const RAW: u32 = 11;
    pub const STRUCTURED: u32 = 12;
    pub const CONSTANTS: u32 = 13;
    pub const SAMPLER: u32 = 14;
    pub const UAV: u32 = 1 << 12;
    pub const ORDERED: u32 = 1 << 13;
    pub const COUNTER: u32 = 1 << 15;
    pub const COMPARISON: u32 = 1 << 15;
}

/// Component types, of texels and of signature elements.
pub const INT: u32 = 4;
pub const UINT: u32 = 5;
pub const FLOAT: u32 = 9;

/// In the body, `H` stands for `%dx.types.Handle`, `%.` for `%dx.types.`, and `@.` for `@dx.op.`.
#[derive(Clone, Default)]
pub struct Module {
    model: String,
    globals: String,
    body: String,
    signatures: [Vec<String>; 2],
    resources: [Vec<String>; 4],
    properties: Vec<String>,
}

impl Module {
    /// `model` is written as in `ps_6_0`.
    pub fn new(model: &str) -> Self {
        Self { model: model.to_owned(), ..Self::default() }
    }

    /// `%id` is the thread's x.
    pub fn compute(minor: u32, [x, y, z]: [u32; 3]) -> Self {
        let module = Self::new(&format!("cs_6_{minor}")).property(format!("i32 4, !{{i32 {x}, i32 {y}, i32 {z}}}"));
        module.code("%id = call i32 @.threadId.i32(i32 93, i32 0)")
    }

    pub fn property(mut self, tag_and_value: impl Into<String>) -> Self {
        self.properties.push(tag_and_value.into());
        self
    }

    pub fn global(mut self, text: &str) -> Self {
        self.globals += &format!("{text}\n");
        self
    }

    pub fn code(mut self, text: &str) -> Self {
        self.body += &format!("{text}\n");
        self
    }

    /// Declares a range of registers. `rest` is the record's fields after the size.
    pub fn declare(mut self, class: usize, [space, first, count]: [i32; 3], rest: &str) -> Self {
        let (id, ty) = (self.resources[class].len(), if count == 1 { "%Resource" } else { "[4 x %Resource]" });
        self.resources[class]
            .push(format!(r#"!{{i32 {id}, {ty}* undef, !"", i32 {space}, i32 {first}, i32 {count}, {rest}}}"#));
        self
    }

    /// Makes an annotated handle that is named after its register, such as `t3`, and perhaps a suffix.
    pub fn handle(self, name: &str, kind: u32, details: u32) -> Self {
        let (class, register) = ("tubs".find(&name[..1]).unwrap(), &name[1..2]);
        self.code(&format!(
            "%{name}.new = call H @.createHandleFromBinding(i32 217, %.ResBind {{ i32 {register}, i32 {register}, i32 0, i8 {class} }}, i32 {register}, i1 false)
            %{name} = call H @.annotateHandle(i32 216, H %{name}.new, %.ResourceProperties {{ i32 {kind}, i32 {details} }})"
        ))
    }

    pub fn input(self, element: Element) -> Self {
        self.element(0, element)
    }

    pub fn output(self, element: Element) -> Self {
        self.element(1, element)
    }

    fn element(mut self, signature: usize, element: Element) -> Self {
        let Element { name, semantic, component, interpolation, size: [rows, columns], start: [row, column], stream } =
            element;
        let (id, index) = (self.signatures[signature].len(), if name == "SV_Target" { row } else { 0 });
        self.signatures[signature].push(format!(
            r#"!{{i32 {id}, !"{name}", i8 {component}, i8 {semantic}, !{{i32 {index}}}, i8 {interpolation}, i32 {rows}, i8 {columns}, i32 {row}, i8 {column}, !{{i32 0, i32 {stream}}}}}"#
        ));
        self
    }

    /// Writes floats to the first row of an output.
    pub fn write(self, id: u32, floats: &[&str]) -> Self {
        floats.iter().enumerate().fold(self, |module, (column, float)| {
            module.code(&format!("call void @.storeOutput.f32(i32 5, i32 {id}, i32 0, i8 {column}, float {float})"))
        })
    }

    pub fn text(&self) -> String {
        let list =
            |items: &[String]| if items.is_empty() { "null".into() } else { format!("!{{{}}}", items.join(", ")) };
        let body = self.body.replace(" H ", " %.Handle ").replace("%.", "%dx.types.").replace("@.", "@dx.op.");
        let declarations: BTreeSet<_> = body.lines().filter_map(declaration).collect();
        let [stage, major, minor] = self.model.split('_').collect::<Vec<_>>()[..] else { panic!("{}", self.model) };
        let ([inputs, outputs], resources) =
            (self.signatures.each_ref().map(|it| list(it)), self.resources.each_ref().map(|it| list(it)));
        format!(
            "{TYPES}{}define void @main() {{\n{body}ret void\n}}\n{}\
            !dx.shaderModel = !{{!0}}\n!dx.resources = !{{!1}}\n!dx.entryPoints = !{{!2}}\n\
            !0 = !{{!\"{stage}\", i32 {major}, i32 {minor}}}\n!1 = {}\n\
            !2 = !{{void ()* @main, !\"main\", !{{{inputs}, {outputs}, null}}, !1, {}}}\n",
            self.globals,
            String::from_iter(declarations),
            list(&resources),
            list(&self.properties),
        )
    }

    pub fn source(&self) -> Source {
        Source::new("test.ll", self.text().as_bytes()).unwrap()
    }

    /// Runs one group, each of whose threads writes some `i32` values, and checks them all.
    pub fn expect(self, values: &[&str], bind: impl Fn(&mut Gpu), expected: &[u32]) {
        let mut module = self.handle("u9", kind::UAV | kind::STRUCTURED, 4 * values.len() as u32);
        module = module.code("%thread = call i32 @.flattenedThreadIdInGroup.i32(i32 96)");
        for (value, offset) in values.iter().zip((0..).step_by(4)) {
            module = module.code(&format!(
                "call void @.rawBufferStore.i32(i32 140, H %u9, i32 %thread, i32 {offset}, i32 {value}, i32 undef, i32 undef, i32 undef, i8 1, i32 4)"
            ));
        }
        on_each_backend(|gpu| {
            bind(gpu);
            let (results, loaded) =
                (gpu.bind_buffer(92, &vec![0xdead; expected.len()]), gpu.compile(&pipeline(&[&module], &[])));
            gpu.dispatch(&loaded, [1; 3]);
            assert_eq!(gpu.dwords(results), expected);
        });
    }
}

/// The declaration that a line's call of an operation needs.
fn declaration(line: &str) -> Option<String> {
    let (callee, arguments) = line.split_once("call ").filter(|_| line.contains("@dx.op."))?.1.split_once('(')?;
    let outside_structs: String = arguments.trim_end().split(['{', '}']).step_by(2).collect();
    let types: Vec<_> = outside_structs.split(", ").map(|argument| argument.rsplit_once(' ').unwrap().0).collect();
    Some(format!("declare {callee}({})\n", types.join(", ")))
}

/// The captures go to the last shader.
pub fn pipeline(modules: &[&Module], captures: &[&str]) -> SourcePipeline {
    let shaders = modules.iter().map(|module| SourceShader::from_dxil(module.source(), None, None).unwrap());
    let stream_output = captures.iter().map(|capture| capture.parse::<Capture>().unwrap()).collect();
    SourcePipeline { stream_output, ..SourcePipeline::new(shaders.collect()) }
}

#[derive(Clone, Copy)]
pub struct Element {
    pub name: &'static str,
    pub semantic: u32,
    pub component: u32,
    pub interpolation: u32,
    /// Rows and columns, as is `start`.
    pub size: [i32; 2],
    pub start: [i32; 2],
    pub stream: u32,
}

impl Element {
    pub const POSITION: Self =
        Self { name: "SV_Position", semantic: 3, interpolation: 4, ..Self::floats("", 4, [0, 0]) };
    pub const TARGET: Self = Self { name: "SV_Target", semantic: 16, interpolation: 0, ..Self::floats("", 4, [0, 0]) };
    pub const VERTEX_ID: Self = Self { semantic: 1, ..Self::uint("SV_VertexID", [0, 0]) };

    pub const fn floats(name: &'static str, columns: i32, start: [i32; 2]) -> Self {
        Self { name, semantic: 0, component: FLOAT, interpolation: 2, size: [1, columns], start, stream: 0 }
    }

    pub const fn uint(name: &'static str, start: [i32; 2]) -> Self {
        Self { component: UINT, interpolation: 1, ..Self::floats(name, 1, start) }
    }
}
