//! Spells types, for messages and for the kernel argument queries.

use jetcl_ir::{AccessQualifier, ImageKind, Space};
use jetcl_preprocess::{Context, Symbol, sym};

use crate::types::{Kind, Opaque, Qualifiers, Signature, Type};

/// The keywords that name an image type.
pub const IMAGE_KEYWORDS: [(Symbol, ImageKind); 8] = [
    (sym::IMAGE1D, ImageKind::Image1d),
    (sym::IMAGE1D_ARRAY, ImageKind::Image1dArray),
    (sym::IMAGE1D_BUFFER, ImageKind::Image1dBuffer),
    (sym::IMAGE2D, ImageKind::Image2d),
    (sym::IMAGE2D_ARRAY, ImageKind::Image2dArray),
    (sym::IMAGE2D_DEPTH, ImageKind::Image2dDepth),
    (sym::IMAGE2D_ARRAY_DEPTH, ImageKind::Image2dArrayDepth),
    (sym::IMAGE3D, ImageKind::Image3d),
];

pub const OPAQUE_KEYWORDS: [(Symbol, Opaque); 5] = [
    (sym::SAMPLER, Opaque::Sampler),
    (sym::EVENT, Opaque::Event),
    (sym::CLK_EVENT, Opaque::DeviceEvent),
    (sym::QUEUE, Opaque::Queue),
    (sym::RESERVE_ID, Opaque::ReserveId),
];

/// With its qualifiers, and with every `typedef` seen through, so that compatible types are spelled alike.
pub fn full(context: &Context<'_>, ty: Type<'_>) -> String {
    let mut words = Vec::new();
    words.extend(ty.space.filter(|&space| space != Space::Generic).map(Space::name));
    words.extend(ty.is_const().then_some("const"));
    words.extend(ty.qualifiers.contains(Qualifiers::VOLATILE).then_some("volatile"));
    let qualified = |name: String| [&words[..], &[&name]].concat().join(" ");
    let access = |access| match access {
        AccessQualifier::ReadOnly => "read_only",
        AccessQualifier::WriteOnly => "write_only",
        AccessQualifier::ReadWrite => "read_write",
    };
    match ty.kind {
        Kind::Pointer(pointee) => format!("{} *{}", full(context, *pointee), words.join(" ")),
        Kind::Array(_) => {
            let (mut name, mut rest) = (full(context, ty.innermost().inside(ty)), ty);
            while let Kind::Array(array) = rest.kind {
                name += &array.length.map_or("[]".to_owned(), |length| format!("[{length}]"));
                rest = array.element;
            }
            name
        }
        Kind::Function(function) => signature(context, "", function),
        Kind::Block(block) => signature(context, "(^)", block.signature),
        Kind::Image(_, how) => format!("{} {}", access(how), base(context, ty)),
        Kind::Pipe(packet, how) => format!("{} pipe {}", access(how), full(context, *packet)),
        _ => qualified(base(context, ty)),
    }
}

pub fn signature(context: &Context<'_>, name: &str, signature: &Signature<'_>) -> String {
    let params: Vec<String> = signature.params.iter().map(|param| full(context, param.ty.unqualified())).collect();
    format!("{} {name}({})", full(context, signature.result.unqualified()), params.join(", "))
}

/// As `CL_KERNEL_ARG_TYPE_NAME` has it: as declared, without qualifiers.
pub fn as_declared(context: &Context<'_>, ty: Type<'_>) -> String {
    match ty.kind {
        Kind::Pipe(packet, _) => as_declared(context, *packet),
        _ if ty.name != sym::EMPTY => context.name(ty.name).into_owned(),
        Kind::Pointer(pointee) => as_declared(context, *pointee) + "*",
        _ => base(context, ty),
    }
}

fn base(context: &Context<'_>, ty: Type<'_>) -> String {
    fn keyword<T: PartialEq>(context: &Context<'_>, table: &[(Symbol, T)], wanted: T) -> String {
        table.iter().filter(|(_, known)| *known == wanted).map(|&(symbol, _)| context.name(symbol)).collect()
    }
    match ty.kind {
        Kind::Error => "<error>".to_owned(),
        Kind::Void => "void".to_owned(),
        Kind::Number(scalar, 1) => scalar.name().to_owned(),
        Kind::Number(scalar, lanes) => format!("{}{lanes}", scalar.name()),
        Kind::Atomic(scalar) => format!("atomic_{}", scalar.name()),
        Kind::Record(record) if record.tag == sym::EMPTY && ty.name != sym::EMPTY => context.name(ty.name).into_owned(),
        Kind::Record(record) => {
            let tag = if record.tag == sym::EMPTY { "(unnamed)".into() } else { context.name(record.tag) };
            format!("{} {tag}", if record.is_union { "union" } else { "struct" })
        }
        Kind::Image(kind, _) => keyword(context, &IMAGE_KEYWORDS, kind),
        Kind::Opaque(opaque) => keyword(context, &OPAQUE_KEYWORDS, opaque),
        _ => full(context, ty.unqualified()),
    }
}
