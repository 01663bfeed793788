//! Program binaries. They hold sources, not machine code, so that every later release can open them.
//!
//! `docs/binary-format.md` gives the layout.

const MAGIC: &[u8; 8] = b"JetCLbin";
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Binary {
    pub kind: BinaryKind,
    pub units: Vec<Unit>,
}

/// Numbered as `CL_PROGRAM_BINARY_TYPE_*` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryKind {
    Object = 1,
    Library = 2,
    Executable = 4,
}

/// What one run of a front end takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unit {
    pub language: Language,
    pub options: String,
    /// Preprocessed source, or a SPIR-V module.
    pub code: Vec<u8>,
    /// The id and bytes of each specialisation constant that was set.
    pub constants: Vec<(u32, Vec<u8>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    OpenClC = 0,
    SpirV = 1,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum BinaryError {
    #[error("this is not a JetCL binary")]
    Foreign,
    #[error("the binary has format version {0}, which this release does not know")]
    UnknownVersion(u32),
    #[error("the binary is truncated or has been altered")]
    Damaged,
}

impl Binary {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut body = Writer::default();
        body.word(self.kind as u32).word(self.units.len() as u32);
        for unit in &self.units {
            body.word(unit.language as u32).bytes(unit.options.as_bytes()).bytes(&unit.code);
            body.word(unit.constants.len() as u32);
            for (id, value) in &unit.constants {
                body.word(*id).bytes(value);
            }
        }
        let mut file = Writer(MAGIC.to_vec());
        file.word(FORMAT_VERSION).word(crc32fast::hash(&body.0)).bytes(&body.0);
        file.0
    }

    /// Ignores what follows the body, as some applications store binaries with a terminator.
    pub fn parse(bytes: &[u8]) -> Result<Binary, BinaryError> {
        let mut file = Reader(bytes.strip_prefix(MAGIC).ok_or(BinaryError::Foreign)?);
        match file.word() {
            Some(FORMAT_VERSION) => file.body().and_then(Reader::binary).ok_or(BinaryError::Damaged),
            Some(version) => Err(BinaryError::UnknownVersion(version)),
            None => Err(BinaryError::Damaged),
        }
    }
}

#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn word(&mut self, word: u32) -> &mut Writer {
        self.0.extend(word.to_le_bytes());
        self
    }

    fn bytes(&mut self, bytes: &[u8]) -> &mut Writer {
        self.0.extend((bytes.len() as u64).to_le_bytes());
        self.0.extend(bytes);
        self
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn body(mut self) -> Option<Reader<'a>> {
        let (checksum, body) = (self.word()?, self.bytes()?);
        (crc32fast::hash(body) == checksum).then_some(Reader(body))
    }

    fn binary(mut self) -> Option<Binary> {
        let number = self.word()?;
        let kinds = [BinaryKind::Object, BinaryKind::Library, BinaryKind::Executable];
        Some(Binary { kind: kinds.into_iter().find(|&kind| kind as u32 == number)?, units: self.list(Reader::unit)? })
    }

    fn unit(&mut self) -> Option<Unit> {
        Some(Unit {
            language: *[Language::OpenClC, Language::SpirV].get(self.word()? as usize)?,
            options: str::from_utf8(self.bytes()?).ok()?.to_owned(),
            code: self.bytes()?.to_vec(),
            constants: self.list(|reader| Some((reader.word()?, reader.bytes()?.to_vec())))?,
        })
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.word()?).map(|_| item(self)).collect()
    }

    fn word(&mut self) -> Option<u32> {
        Some(u32::from_le_bytes(self.0.split_off(..4)?.try_into().ok()?))
    }

    fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?);
        self.0.split_off(..usize::try_from(length).ok()?)
    }
}
