//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use std::path::PathBuf;

use jetcl_stdlib::{LANGUAGE_VERSIONS, Version};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The words after each `-D`, as `name` or `name=definition`.
    pub defines: Vec<String>,
    pub include_dirs: Vec<PathBuf>,
    /// What `-cl-std` asked for. Compiling fails if the device lacks it.
    pub language: Option<Version>,
    pub single_precision_constant: bool,
    pub fast_relaxed_math: bool,
    pub finite_math_only: bool,
    pub uniform_work_group_size: bool,
    pub kernel_arg_info: bool,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    /// Only [`Options::parse_link`] sets it.
    pub create_library: bool,
    /// No other unit will be linked with this one, so what its kernels do not use is left out. No option sets it.
    pub whole_program: bool,
    /// The source is the SPIR-V reader's, and has the standard library's privileges. No option sets it.
    pub is_translated: bool,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionError {
    #[error("unknown option '{0}'")]
    Unknown(String),
    #[error("option '{0}' needs a value")]
    MissingValue(String),
    #[error("a quote in the options is not closed")]
    OpenQuote,
    #[error("'-enable-link-options' needs '-create-library'")]
    LinkOptionsWithoutLibrary,
}

impl Options {
    /// Reads the options of a build or of a compilation.
    pub fn parse(text: &str) -> Result<Options, OptionError> {
        let mut options = Options::default();
        let mut words = split_words(text)?.into_iter();
        while let Some(word) = words.next() {
            let mut value = |attached: &str| match attached {
                "" => words.next().ok_or_else(|| OptionError::MissingValue(word.clone())),
                _ => Ok(attached.to_owned()),
            };
            if let Some(attached) = word.strip_prefix("-D") {
                options.defines.push(value(attached)?);
            } else if let Some(attached) = word.strip_prefix("-I") {
                options.include_dirs.push(value(attached)?.into());
            } else if let Some(version) = word.strip_prefix("-cl-std=").and_then(language_version) {
                options.language = Some(version);
            } else if !options.set_flag(&word) {
                return Err(OptionError::Unknown(word));
            }
        }
        Ok(options)
    }

    /// Reads the options of a link.
    pub fn parse_link(text: &str) -> Result<Options, OptionError> {
        let mut options = Options::default();
        let mut enables_link_options = false;
        for word in split_words(text)? {
            match word.as_str() {
                "-create-library" => options.create_library = true,
                "-enable-link-options" => enables_link_options = true,
                _ if options.set_flag(&word) => {}
                _ => return Err(OptionError::Unknown(word)),
            }
        }
        if enables_link_options && !options.create_library {
            return Err(OptionError::LinkOptionsWithoutLibrary);
        }
        Ok(options)
    }

    /// The version of OpenCL C to compile: without `-cl-std`, the newest of 1.x.
    pub fn language_version(&self) -> Version {
        self.language.unwrap_or(Version(1, 2, 0))
    }

    pub(crate) fn language_is_supported(&self) -> bool {
        LANGUAGE_VERSIONS.contains(&self.language_version())
    }

    /// Takes an option without a value, if it is one.
    fn set_flag(&mut self, word: &str) -> bool {
        match word {
            "-cl-single-precision-constant" => self.single_precision_constant = true,
            "-cl-fast-relaxed-math" => (self.fast_relaxed_math, self.finite_math_only) = (true, true),
            "-cl-finite-math-only" => self.finite_math_only = true,
            "-cl-uniform-work-group-size" => self.uniform_work_group_size = true,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            "-w" => self.no_warnings = true,
            "-Werror" => self.warnings_are_errors = true,
            // These permit what JetCL has no use for, or ask for what it always does.
            "-cl-denorms-are-zero"
            | "-cl-fp32-correctly-rounded-divide-sqrt"
            | "-cl-mad-enable"
            | "-cl-no-signed-zeros"
            | "-cl-no-subgroup-ifp"
            | "-cl-opt-disable"
            | "-cl-strict-aliasing"
            | "-cl-unsafe-math-optimizations"
            | "-g" => {}
            _ => return false,
        }
        true
    }
}

fn language_version(name: &str) -> Option<Version> {
    let (major, minor) = name.strip_prefix("CL").or(name.strip_prefix("cl"))?.split_once('.')?;
    Some(Version(major.parse().ok()?, minor.parse().ok()?, 0))
}

/// Splits at white space. Double quotes keep a word together and are removed; a backslash escapes a space or a quote.
fn split_words(text: &str) -> Result<Vec<String>, OptionError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quoted = false;
    let mut chars = text.chars().peekable();
    while let Some(char) = chars.next() {
        match char {
            '"' => {
                quoted = !quoted;
                word.get_or_insert_default();
            }
            '\\' => word.get_or_insert_default().push(chars.next_if(|next| matches!(next, ' ' | '"')).unwrap_or('\\')),
            _ if char.is_whitespace() && !quoted => words.extend(word.take()),
            _ => word.get_or_insert_default().push(char),
        }
    }
    words.extend(word);
    if quoted { Err(OptionError::OpenQuote) } else { Ok(words) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_group_words_and_are_removed() {
        let options = Options::parse(r#"-I "a b" -I"c d" -Ie\ f -D V="3 + 4" -DS=\"x\" -DF(a,b)=a;b"#).unwrap();
        assert_eq!(options.include_dirs, ["a b", "c d", "e f"].map(PathBuf::from));
        assert_eq!(options.defines, ["V=3 + 4", "S=\"x\"", "F(a,b)=a;b"]);
    }

    #[test]
    fn bad_options_are_named() {
        assert_eq!(Options::parse("-O3"), Err(OptionError::Unknown("-O3".into())));
        assert_eq!(Options::parse("-w -D"), Err(OptionError::MissingValue("-D".into())));
        assert_eq!(Options::parse("-I \"a"), Err(OptionError::OpenQuote));
        assert_eq!(Options::parse("-create-library"), Err(OptionError::Unknown("-create-library".into())));
        assert_eq!(Options::parse_link("-enable-link-options"), Err(OptionError::LinkOptionsWithoutLibrary));
    }
}
