//! Interned spellings. Punctuators, keywords and the words of directives have fixed symbols, listed in [`sym`].

use bumpalo::Bump;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

pub struct Symbols<'a> {
    arena: &'a Bump,
    texts: Vec<&'a [u8]>,
    by_text: FxHashMap<&'a [u8], Symbol>,
}

macro_rules! fixed_symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Fixed { $($name,)* }

        /// The fixed symbols.
        pub mod sym {
            $(pub const $name: super::Symbol = super::Symbol(super::Fixed::$name as u32);)*
        }

        const FIXED_TEXTS: &[&str] = &[$($text,)*];
    };
}

fixed_symbols! {
    EMPTY ""

    LPAREN "(" RPAREN ")" LBRACKET "[" RBRACKET "]" LBRACE "{" RBRACE "}" DOT "." ARROW "->" COMMA "," COLON ":"
    SEMICOLON ";" QUESTION "?" ELLIPSIS "..." HASH "#" HASH_HASH "##" TILDE "~" NOT "!" INCREMENT "++" DECREMENT "--"
    PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" SHL "<<" SHR ">>" AND "&" OR "|" CARET "^" AND_AND "&&" OR_OR "||"
    LT "<" GT ">" LE "<=" GE ">=" EQ "==" NE "!=" ASSIGN "=" PLUS_ASSIGN "+=" MINUS_ASSIGN "-=" STAR_ASSIGN "*="
    SLASH_ASSIGN "/=" PERCENT_ASSIGN "%=" SHL_ASSIGN "<<=" SHR_ASSIGN ">>=" AND_ASSIGN "&=" OR_ASSIGN "|="
    CARET_ASSIGN "^="

    // The keywords run from here to `WHILE`.
    ALIGNAS "_Alignas" ALIGNOF "_Alignof" ATOMIC "_Atomic" ATTRIBUTE "__attribute__" AUTO "auto" BOOL "bool"
    BREAK "break" BUILTIN_ASTYPE "__builtin_astype" BUILTIN_OFFSETOF "__builtin_offsetof" CASE "case" CHAR "char"
    CLK_EVENT "clk_event_t" CONST "const" CONSTANT "__constant" CONTINUE "continue" DEFAULT "default" DO "do"
    DOUBLE "double" ELSE "else" ENUM "enum" EVENT "event_t" EXTENSION "__extension__" EXTERN "extern" FALSE "false"
    FLOAT "float" FOR "for" FUNC "__func__" GENERIC "__generic" GENERIC_SELECTION "_Generic" GLOBAL "__global"
    GOTO "goto" HALF "half" IF "if" IMAGE1D "image1d_t" IMAGE1D_ARRAY "image1d_array_t"
    IMAGE1D_BUFFER "image1d_buffer_t" IMAGE2D "image2d_t" IMAGE2D_ARRAY "image2d_array_t"
    IMAGE2D_DEPTH "image2d_depth_t" IMAGE2D_ARRAY_DEPTH "image2d_array_depth_t" IMAGE3D "image3d_t" INLINE "inline"
    INT "int" KERNEL "__kernel" LOCAL "__local" LONG "long" PIPE "pipe" PRIVATE "__private" QUEUE "queue_t"
    READ_ONLY "__read_only" READ_WRITE "__read_write" REGISTER "register" RESERVE_ID "reserve_id_t"
    RESTRICT "restrict" RETURN "return" SAMPLER "sampler_t" SHORT "short" SIGNED "signed" SIZEOF "sizeof"
    STATIC "static" STATIC_ASSERT "_Static_assert" STRUCT "struct" SWITCH "switch" TRUE "true" TYPEDEF "typedef"
    TYPEOF "__typeof__" UNION "union" UNSIGNED "unsigned" VEC_STEP "vec_step" VOID "void" VOLATILE "volatile"
    WRITE_ONLY "__write_only" WHILE "while"

    // Other spellings of keywords.
    C_BOOL "_Bool" GNU_ALIGNOF "__alignof__" GNU_ALIGNOF_SHORT "__alignof" GNU_ATTRIBUTE "__attribute"
    GNU_CONST "__const" GNU_FUNCTION "__FUNCTION__" GNU_INLINE "__inline__" GNU_INLINE_SHORT "__inline"
    GNU_RESTRICT "__restrict__" GNU_RESTRICT_SHORT "__restrict" GNU_SIGNED "__signed__" GNU_TYPEOF "__typeof"
    GNU_VOLATILE "__volatile__" PLAIN_CONSTANT "constant" PLAIN_GENERIC "generic" PLAIN_GLOBAL "global"
    PLAIN_KERNEL "kernel" PLAIN_LOCAL "local" PLAIN_PRIVATE "private" PLAIN_READ_ONLY "read_only"
    PLAIN_READ_WRITE "read_write" PLAIN_WRITE_ONLY "write_only"

    DEFINE "define" DEFINED "defined" ELIF "elif" ENDIF "endif" ERROR "error" IFDEF "ifdef" IFNDEF "ifndef"
    INCLUDE "include" LINE "line" PRAGMA "pragma" UNDEF "undef" WARNING "warning" VA_ARGS "__VA_ARGS__"

    // The macros that the preprocessor computes run from here to the end.
    FILE_MACRO "__FILE__" LINE_MACRO "__LINE__" COUNTER "__COUNTER__" DATE "__DATE__" TIME "__TIME__"
    HAS_INCLUDE "__has_include" PRAGMA_OPERATOR "_Pragma"
}

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The keyword that this word spells.
    pub fn keyword(self) -> Option<Symbol> {
        use sym::*;
        Some(match self {
            _ if (ALIGNAS.0..=WHILE.0).contains(&self.0) => self,
            C_BOOL => BOOL,
            GNU_ALIGNOF | GNU_ALIGNOF_SHORT => ALIGNOF,
            GNU_ATTRIBUTE => ATTRIBUTE,
            GNU_CONST => CONST,
            GNU_FUNCTION => FUNC,
            GNU_INLINE | GNU_INLINE_SHORT => INLINE,
            GNU_RESTRICT | GNU_RESTRICT_SHORT => RESTRICT,
            GNU_SIGNED => SIGNED,
            GNU_TYPEOF => TYPEOF,
            GNU_VOLATILE => VOLATILE,
            PLAIN_CONSTANT => CONSTANT,
            PLAIN_GENERIC => GENERIC,
            PLAIN_GLOBAL => GLOBAL,
            PLAIN_KERNEL => KERNEL,
            PLAIN_LOCAL => LOCAL,
            PLAIN_PRIVATE => PRIVATE,
            PLAIN_READ_ONLY => READ_ONLY,
            PLAIN_READ_WRITE => READ_WRITE,
            PLAIN_WRITE_ONLY => WRITE_ONLY,
            _ => return None,
        })
    }

    /// How tightly a binary operator binds, from 1 for `||` to 10 for `*`.
    pub fn precedence(self) -> Option<u8> {
        use sym::*;
        Some(match self {
            OR_OR => 1,
            AND_AND => 2,
            OR => 3,
            CARET => 4,
            AND => 5,
            EQ | NE => 6,
            LT | GT | LE | GE => 7,
            SHL | SHR => 8,
            PLUS | MINUS => 9,
            STAR | SLASH | PERCENT => 10,
            _ => return None,
        })
    }

    pub(crate) fn is_computed_macro(self) -> bool {
        (sym::FILE_MACRO.0..=sym::PRAGMA_OPERATOR.0).contains(&self.0)
    }
}

impl<'a> Symbols<'a> {
    pub(crate) fn new(arena: &'a Bump) -> Symbols<'a> {
        const ROOM: usize = 800;
        let by_text = FxHashMap::with_capacity_and_hasher(ROOM, Default::default());
        let mut symbols = Symbols { arena, texts: Vec::with_capacity(ROOM), by_text };
        for text in FIXED_TEXTS {
            symbols.intern(text.as_bytes());
        }
        symbols
    }

    pub fn intern(&mut self, text: &'a [u8]) -> Symbol {
        *self.by_text.entry(text).or_insert_with(|| {
            self.texts.push(text);
            Symbol(self.texts.len() as u32 - 1)
        })
    }

    pub fn intern_copy(&mut self, text: &[u8]) -> Symbol {
        self.by_text.get(text).copied().unwrap_or_else(|| self.intern(self.arena.alloc_slice_copy(text)))
    }

    pub fn text(&self, symbol: Symbol) -> &'a [u8] {
        self.texts[symbol.index()]
    }
}
