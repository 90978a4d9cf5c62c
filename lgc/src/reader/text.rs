//! What the reader does with LLVM IR as plain text: splitting it, making it safe to parse, and finding lines in it.

use crate::Error;

/// LLVM's parser recurses on brackets.
const MAX_BRACKET_DEPTH: usize = 256;
/// LLVM allocates every element of some vector constants.
const MAX_VECTOR_LENGTH: u64 = 1024;
/// LLVM searches each new named type for itself, in time that grows with the square of their number.
const MAX_NAMED_TYPES: usize = 4096;
const MAX_QUOTE_CHARS: usize = 200;

/// What declared intrinsics start with once [`defuse`] has renamed them.
pub const INTRINSIC_PREFIX: &str = "llvm$";

/// A line without its comment and outer spaces.
fn code(line: &str) -> &str {
    let mut in_string = false;
    let comment = line.find(|c| {
        in_string ^= c == '"';
        c == ';' && !in_string
    });
    line[..comment.unwrap_or(line.len())].trim()
}

pub fn is_blank(line: &str) -> bool {
    code(line).is_empty()
}

/// A line as it follows a message.
pub fn quote(line: &str) -> String {
    let line = line.trim();
    let shown: String = line.chars().take(MAX_QUOTE_CHARS).map(|c| if c.is_control() { ' ' } else { c }).collect();
    format!("\n    {shown}{}", if line.chars().count() > MAX_QUOTE_CHARS { " ..." } else { "" })
}

/// The modules of a file, each with its first line counted from 1. As in LLPC, a module starts at the first `target` or
/// `define` line after a line of metadata.
pub fn split(text: &str) -> Vec<(usize, &str)> {
    let mut modules = Vec::new();
    let (mut start, mut first_line, mut offset, mut seen_metadata) = (0, 1, 0, false);
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let words = line.trim_start();
        if seen_metadata && (words.starts_with("target") || words.starts_with("define")) {
            modules.push((first_line, &text[start..offset]));
            (start, first_line, seen_metadata) = (offset, index + 1, false);
        }
        seen_metadata |= words.starts_with('!');
        offset += line.len();
    }
    modules.push((first_line, &text[start..]));
    modules
}

/// Whether a line only annotates the code, for a debugger or for alias analysis.
fn is_annotation(code: &str) -> bool {
    code.starts_with("#dbg_") || ["@llvm.dbg.", "@llvm.experimental.noalias."].iter().any(|name| code.contains(name))
}

/// Rewrites text so that LLVM's parser cannot crash on it, keeping every line in place. An error comes with
/// its line, counted from 0.
///
/// The parser upgrades old intrinsics without checking their types, so declared intrinsics become plain functions, whose
/// operands the importer checks. It also aborts on an invalid module whose flags promise debug information, so the
/// flags are renamed too, however they are escaped. LLVM then strips that information unchecked.
pub fn defuse(text: &str) -> Result<String, (usize, Error)> {
    let declarations = text.lines().map(code).filter(|line| line.starts_with("declare"));
    let declared: rustc_hash::FxHashSet<&str> =
        declarations.filter_map(|line| line.split_once("@llvm.")).map(|(_, rest)| name_at(rest)).collect();
    let mut safe = String::with_capacity(text.len());
    let mut limits = Limits::default();
    for (number, line) in text.lines().enumerate() {
        let code = code(line);
        limits.check(code).map_err(|error| (number, error))?;
        if code.starts_with("!llvm") || (code.starts_with('!') && code.contains('\\') && !code.contains('"')) {
            safe += &line.replacen("!llvm.module.flags", "!llvm$module.flags", 1).replace('\\', "$");
        } else if let Some(line) = spell_out_pointee(code) {
            safe += &line;
        } else if !code.contains("@llvm.") && !code.starts_with('#') {
            safe += line;
        } else if !is_annotation(code) {
            let line = line.replace(" immarg", "       ");
            let mut pieces = line.split("@llvm.");
            safe += pieces.next().unwrap_or_default();
            for piece in pieces {
                let prefix = if declared.contains(name_at(piece)) { INTRINSIC_PREFIX } else { "llvm." };
                safe.extend(["@", prefix, piece]);
            }
        }
        safe.push('\n');
    }
    Ok(safe)
}

/// A pointer difference counts elements, whose type LLVM drops as it parses a typed pointer. This passes it on as the
/// type of an added first operand, which is the form that later LLPC releases write.
fn spell_out_pointee(code: &str) -> Option<String> {
    let name = code.find("@lgc.create.buffer.ptrdiff").filter(|_| !code.starts_with("declare"))?;
    let (call, operands) = code.split_at(name + code[name..].find('(')? + 1);
    let first = &operands[..find_outside_brackets(operands, ',')?];
    let pointee = first[..first
        .rfind('*')
        .filter(|&star| bracket_balance(&first[..star]) == 0)
        .or(find_outside_brackets(first, '*'))?]
        .trim_end();
    let pointee = pointee.rsplit_once("addrspace(").filter(|_| pointee.ends_with(')')).map_or(pointee, |(ty, _)| ty);
    Some(format!("{call}{pointee} undef, {operands}"))
}

fn bracket_step(c: char) -> isize {
    isize::from("([{<".contains(c)) - isize::from(")]}>".contains(c))
}

fn bracket_balance(code: &str) -> isize {
    code.split('"').step_by(2).flat_map(str::chars).map(bracket_step).sum()
}

fn find_outside_brackets(code: &str, wanted: char) -> Option<usize> {
    let mut depth = 0;
    code.find(|c| {
        depth += bracket_step(c);
        depth == 0 && c == wanted
    })
}

/// Undoes [`defuse`]'s renaming in a message.
pub fn restore_names(message: &str) -> String {
    message.replace(INTRINSIC_PREFIX, "llvm.")
}

fn name_at(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)).next().unwrap_or_default()
}

#[derive(Default)]
struct Limits {
    depth: usize,
    named_types: usize,
}

impl Limits {
    fn check(&mut self, code: &str) -> Result<(), Error> {
        code.split('"').step_by(2).try_for_each(|outside_strings| {
            self.check_brackets(outside_strings)?;
            self.check_words(outside_strings)
        })
    }

    fn check_brackets(&mut self, code: &str) -> Result<(), Error> {
        for (index, byte) in code.bytes().enumerate() {
            match byte {
                b'(' | b'[' | b'{' | b'<' => self.depth += 1,
                b')' | b']' | b'}' | b'>' => self.depth = self.depth.saturating_sub(1),
                _ => continue,
            }
            if self.depth > MAX_BRACKET_DEPTH {
                return Err(Error::limit(format_args!("brackets are nested more than {MAX_BRACKET_DEPTH} deep")));
            }
            let length = || name_at(code[index + 1..].trim_start()).parse::<u64>();
            if byte == b'<' && length().is_ok_and(|length| length > MAX_VECTOR_LENGTH) {
                return Err(Error::limit(format_args!("a vector has more than {MAX_VECTOR_LENGTH} components")));
            }
        }
        Ok(())
    }

    fn check_words(&mut self, code: &str) -> Result<(), Error> {
        for word in code.split([' ', '\t', '=', '{', '<', '[']) {
            match word {
                // The parser recurses on these with no bracket.
                "no_cfi" | "dso_local_equivalent" => return Err(Error::unsupported("pointers to functions")),
                "type" if self.named_types == MAX_NAMED_TYPES => {
                    return Err(Error::limit(format_args!("the module has more than {MAX_NAMED_TYPES} named types")));
                }
                "type" => self.named_types += 1,
                _ => {}
            }
        }
        Ok(())
    }
}

/// The line, counted from 0, that defines a function.
pub fn function_line(text: &str, name: &str) -> Option<usize> {
    let spellings = [format!("@{name}("), format!("@\"{name}\"(")];
    text.lines()
        .map(code)
        .position(|line| line.starts_with("define") && spellings.iter().any(|name| line.contains(name)))
}

/// The line of each of a function's instructions, if it has one instruction to a line.
pub fn instruction_lines(text: &str, function: &str) -> Vec<usize> {
    let Some(start) = function_line(text, function) else { return Vec::new() };
    let mut depth = 0;
    let mut starts_instruction = |line: &str| {
        let continues = depth > 0;
        depth += if line == "{" { 0 } else { bracket_balance(line) };
        !(continues || line.is_empty() || line == "{" || line.ends_with(':') || is_annotation(line))
    };
    let body = text.lines().map(code).enumerate().skip(start + 1).take_while(|&(_, line)| line != "}");
    body.filter(|&(_, line)| starts_instruction(line)).map(|(number, _)| number).collect()
}

/// The line that defines named metadata or, with `operand`, the numbered node that it lists there.
pub fn metadata_line(text: &str, name: &str, operand: usize) -> Option<usize> {
    let definition = |name: &str| {
        let mut lines = text.lines().map(code).enumerate();
        lines.find_map(|(number, line)| {
            Some((number, line.strip_prefix('!')?.strip_prefix(name)?.trim_start().strip_prefix('=')?))
        })
    };
    let (line, list) = definition(name)?;
    let node = list.split('!').nth(operand + 2).map(name_at).and_then(definition);
    Some(node.map_or(line, |(line, _)| line))
}
