//! Writes a pipeline ELF.

use indexmap::IndexSet;
use object::write::elf::{FileHeader, Rel, SectionHeader, Sym, Writer};
use object::{Endianness, elf};

use super::{FUNCTION_ALIGNMENT_BYTES, METADATA_NOTE, OS_ABI_PAL, PipelineElf, Symbol, XNACK_FLAG, invalid};
use crate::debug::{self, dwarf};
use crate::{HwStage, Result};

/// Fills the gaps between functions, so that disassemblers read on through them.
const S_NOP: [u8; 4] = 0xbf80_0000_u32.to_le_bytes();

const ISA_VERSION_NOTE: (&[u8], u32) = (b"AMD", 3);
const ISA_NAME_NOTE: (&[u8], u32) = (b"AMD", 11);
const NOTE_ALIGNMENT_BYTES: usize = 4;
/// Room for all of the notes but the metadata itself.
const OTHER_NOTES_BYTES: usize = 128;

struct Section {
    name: &'static [u8],
    kind: u32,
    flags: u32,
    alignment: usize,
    bytes: Vec<u8>,
}

impl Section {
    fn new(name: &'static [u8], kind: u32, flags: u32, alignment: usize) -> Self {
        Self { name, kind, flags, alignment, bytes: Vec::new() }
    }

    /// Returns the offset at which the bytes were put.
    fn append(&mut self, bytes: &[u8], alignment: usize, padding: [u8; 4]) -> u64 {
        let (end, start) = (self.bytes.len(), self.bytes.len().next_multiple_of(alignment));
        self.bytes.reserve(start - end + bytes.len());
        self.bytes.extend((end..start).map(|offset| padding[offset % 4]));
        self.bytes.extend_from_slice(bytes);
        self.alignment = self.alignment.max(alignment);
        start as u64
    }

    fn append_note(&mut self, (owner, kind): (&[u8], u32), contents: &[u8]) {
        let header = [owner.len() as u32 + 1, contents.len() as u32, kind].map(u32::to_le_bytes);
        for part in [header.as_flattened(), &[owner, b"\0"].concat(), contents, &[]] {
            self.append(part, NOTE_ALIGNMENT_BYTES, [0; 4]);
        }
    }
}

/// Positions in the list of sections.
const TEXT: usize = 0;
const RODATA: usize = 2;

struct SymbolEntry<'a> {
    name: &'a str,
    section: Option<usize>,
    binding: u8,
    kind: u8,
    value: u64,
    size: usize,
}

impl PipelineElf {
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut text = Section::new(b".text", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR, 1);
        let mut rodata = Section::new(b".rodata", elf::SHT_PROGBITS, elf::SHF_ALLOC, 1);
        // Local symbols must come first.
        let mut symbols = Vec::new();
        for data in &self.data {
            if !data.alignment.is_power_of_two() || data.alignment > FUNCTION_ALIGNMENT_BYTES {
                return Err(invalid(format!("'{}' cannot be aligned to {} bytes", data.name, data.alignment)));
            }
            let (value, size) = (rodata.append(&data.bytes, data.alignment, [0; 4]), data.bytes.len());
            let (binding, kind) = (elf::STB_LOCAL, elf::STT_OBJECT);
            symbols.push(SymbolEntry { name: &data.name, section: Some(RODATA), binding, kind, value, size });
        }
        let mut externals = IndexSet::new();
        let mut relocations = Vec::new();
        for function in &self.functions {
            let (value, size) = (text.append(&function.code, FUNCTION_ALIGNMENT_BYTES, S_NOP), function.code.len());
            let (binding, kind) = (elf::STB_GLOBAL, elf::STT_FUNC);
            symbols.push(SymbolEntry { name: &function.name, section: Some(TEXT), binding, kind, value, size });
            for relocation in &function.relocations {
                relocation.addend(&function.code)?;
                // Entry 0 of the table is the null symbol.
                let r_sym = 1 + self.symbol_position(&relocation.symbol, &mut externals)? as u32;
                let r_offset = value + relocation.offset as u64;
                relocations.push(Rel { r_offset, r_sym, r_type: relocation.kind as u32, r_addend: 0 });
            }
        }
        let (binding, kind) = (elf::STB_GLOBAL, elf::STT_NOTYPE);
        symbols.extend(externals.iter().map(|name| SymbolEntry {
            name,
            section: None,
            binding,
            kind,
            value: 0,
            size: 0,
        }));
        if let Some(symbol) = symbols.iter().find(|symbol| symbol.name.is_empty() || symbol.name.contains('\0')) {
            return Err(invalid(format!("{:?} cannot be the name of a symbol", symbol.name)));
        }

        let mut sections = vec![text, self.notes()?];
        sections.extend((!self.data.is_empty()).then_some(rodata));
        sections.extend(self.debug_sections(&symbols[self.data.len()..])?);
        self.assemble(&sections, &symbols, &relocations)
    }

    /// `functions` starts with the symbol of each function.
    fn debug_sections(&self, functions: &[SymbolEntry]) -> Result<Vec<Section>> {
        let Some(own) = self.metadata.debug_section()? else { return Ok(Vec::new()) };
        let mut sequences = Vec::new();
        for stage in HwStage::ALL {
            if let (Some(index), Some(info)) = (self.entry_point(stage), self.debug_info(stage)?) {
                let SymbolEntry { value, size, .. } = functions[index];
                sequences.push(dwarf::Sequence { address: value, size: size as u64, info });
            }
        }
        let standard = dwarf::sections(&sequences)?.into_iter().map(|(name, bytes)| (name.as_bytes(), bytes));
        let section = |(name, bytes)| Section { bytes, ..Section::new(name, elf::SHT_PROGBITS, 0, 1) };
        Ok(standard.chain([(debug::SECTION, own)]).map(section).collect())
    }

    fn symbol_position<'a>(&self, symbol: &'a Symbol, externals: &mut IndexSet<&'a str>) -> Result<usize> {
        self.symbol_name(symbol).ok_or_else(|| invalid(format!("a relocation refers to the missing {symbol:?}")))?;
        Ok(match symbol {
            Symbol::Data(index) => *index,
            Symbol::Function(index) => self.data.len() + index,
            Symbol::External(name) => self.data.len() + self.functions.len() + externals.insert_full(name).0,
        })
    }

    fn notes(&self) -> Result<Section> {
        let (vendor, architecture) = (b"AMD\0", b"AMDGPU\0");
        let name_sizes = [vendor.len() as u16, architecture.len() as u16].map(u16::to_le_bytes);
        let version = [9, 0, self.chip.stepping()].map(u32::to_le_bytes);
        let isa_version = [name_sizes.as_flattened(), version.as_flattened(), vendor, architecture].concat();

        let mut notes = Section::new(b".note", elf::SHT_NOTE, 0, NOTE_ALIGNMENT_BYTES);
        let metadata = self.metadata.without_debug_info().to_msgpack()?;
        notes.bytes.reserve(metadata.len() + OTHER_NOTES_BYTES);
        notes.append_note(ISA_VERSION_NOTE, &isa_version);
        notes.append_note(ISA_NAME_NOTE, self.chip.isa_name().as_bytes());
        notes.append_note(METADATA_NOTE, &metadata);
        Ok(notes)
    }

    /// `object`'s high-level writer knows no AMDGPU relocations. This one reserves every part, then writes them in the
    /// same order.
    fn assemble(&self, sections: &[Section], symbols: &[SymbolEntry], relocations: &[Rel]) -> Result<Vec<u8>> {
        const IS_RELA: bool = false;
        let mut bytes = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut bytes);

        writer.reserve_file_header();
        let mut places = Vec::new();
        for section in sections {
            let offset = writer.reserve(section.bytes.len(), section.alignment);
            places.push((writer.reserve_section_index(), writer.add_section_name(section.name), offset));
        }
        let section_of = |symbol: &SymbolEntry| symbol.section.map(|section| places[section].0);
        let relocations_name = (!relocations.is_empty()).then(|| {
            writer.reserve_section_index();
            writer.add_section_name(b".rel.text")
        });
        writer.reserve_null_symbol_index();
        let mut names = Vec::new();
        for symbol in symbols {
            writer.reserve_symbol_index(section_of(symbol));
            names.push(writer.add_string(symbol.name.as_bytes()));
        }
        let symbol_table = writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_symtab();
        let relocations_offset = writer.reserve_relocations(relocations.len(), IS_RELA);
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        let (e_type, e_machine) = (elf::ET_REL, elf::EM_AMDGPU);
        let e_flags = self.chip as u32 | if self.has_xnack() { XNACK_FLAG } else { 0 };
        let header = FileHeader { os_abi: OS_ABI_PAL, abi_version: 0, e_type, e_machine, e_entry: 0, e_flags };
        writer.write_file_header(&header).map_err(invalid)?;
        for (section, &(_, _, offset)) in sections.iter().zip(&places) {
            writer.pad_until(offset);
            writer.write(&section.bytes);
        }
        writer.write_null_symbol();
        for (symbol, name) in symbols.iter().zip(names) {
            writer.write_symbol(&Sym {
                name: Some(name),
                section: section_of(symbol),
                st_info: symbol.binding << 4 | symbol.kind,
                st_other: elf::STV_DEFAULT,
                st_shndx: elf::SHN_UNDEF,
                st_value: symbol.value,
                st_size: symbol.size as u64,
            });
        }
        writer.pad_until(relocations_offset);
        for relocation in relocations {
            writer.write_relocation(IS_RELA, relocation);
        }
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        for (section, &(_, name, offset)) in sections.iter().zip(&places) {
            writer.write_section_header(&SectionHeader {
                name: Some(name),
                sh_type: section.kind,
                sh_flags: section.flags.into(),
                sh_addr: 0,
                sh_offset: offset as u64,
                sh_size: section.bytes.len() as u64,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: section.alignment as u64,
                sh_entsize: 0,
            });
        }
        if let Some(name) = relocations_name {
            let (text, count) = (places[TEXT].0, relocations.len());
            writer.write_relocation_section_header(name, text, symbol_table, relocations_offset, count, IS_RELA);
        }
        writer.write_symtab_section_header(1 + self.data.len() as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(bytes)
    }
}
