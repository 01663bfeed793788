//! The attribute that gives a Rust function its C entry point.

use proc_macro::{Delimiter, TokenStream, TokenTree};

const POINTER: &str = "*mut std::ffi::c_void";

/// Types that stand for several C parameters in a row. Each has a `from_c` that takes them.
const GROUPS: [(&str, &[&str]); 8] = [
    ("Recorder", &[POINTER; 3]),
    ("SyncPoints", &["u32", POINTER, POINTER, POINTER]),
    ("List", &["u32", POINTER]),
    ("OutList", &["u32", POINTER, POINTER]),
    ("InfoOut", &["usize", POINTER, POINTER]),
    ("Schedule", &["u32", POINTER, POINTER]),
    ("SizeThenBytes", &["usize", POINTER]),
    ("BytesThenSize", &[POINTER, "usize"]),
];

/// `#[entry_point(clName)]` exports `clName`, which calls the function through `ffi::shell`.
///
/// A function that gives `ApiResult<()>` or `ApiResult<Answered>` returns an error code. Any other returns a pointer,
/// and gains the parameter `errcode_ret` unless the name is followed by `, no_errcode`.
#[proc_macro_attribute]
pub fn entry_point(attribute: TokenStream, function: TokenStream) -> TokenStream {
    let attribute = attribute.to_string();
    let (c_name, has_errcode) = attribute.split_once(',').map_or((&*attribute, true), |(name, _)| (name, false));
    let signature = function.clone().into_iter().skip_while(|token| token.to_string() != "fn").skip(1);
    let signature: Vec<TokenTree> = signature.take_while(|token| !is_body(token)).collect();
    let [name, TokenTree::Group(parameters), result @ ..] = &signature[..] else { panic!("expected a plain function") };

    let (mut declared, mut passed) = (String::new(), String::new());
    for (index, parameter_type) in parameter_types(parameters.stream()).iter().enumerate() {
        let head = parameter_type.split('<').next().unwrap_or_default().trim();
        if let Some((group, parts)) = GROUPS.iter().find(|(group, _)| *group == head) {
            let names: Vec<String> = (0..parts.len()).map(|part| format!("p{index}_{part}")).collect();
            declared.extend(names.iter().zip(*parts).map(|(name, part)| format!("{name}: {part},")));
            passed += &format!("unsafe {{ {group}::from_c({}) }},", names.join(","));
        } else {
            declared += &format!("p{index}: {parameter_type},");
            passed += &format!("p{index},");
        }
    }

    let result: String = result.iter().map(TokenTree::to_string).collect();
    let call = format!("\"{c_name}\", || {name}({passed})");
    let tail = if result.ends_with("<()>") || result.ends_with("<Answered>") {
        format!(") -> i32 {{ crate::ffi::shell::giving_code({call}) }}")
    } else if has_errcode {
        format!("errcode: crate::ffi::Out<i32>) -> {POINTER} {{ crate::ffi::shell::giving_pointer({call}, errcode) }}")
    } else {
        format!(") -> {POINTER} {{ crate::ffi::shell::giving_pointer({call}, crate::ffi::Out::NULL) }}")
    };
    let shell = format!("#[unsafe(no_mangle)] pub(crate) unsafe extern \"C\" fn {c_name}({declared}{tail}");
    function.into_iter().chain(shell.parse::<TokenStream>().expect("the shell is well formed")).collect()
}

fn is_body(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == Delimiter::Brace)
}

/// No type may have a comma outside brackets.
fn parameter_types(parameters: TokenStream) -> Vec<String> {
    let tokens: Vec<TokenTree> = parameters.into_iter().collect();
    let after_name = |parameter: &[TokenTree]| -> String {
        let type_tokens = parameter.iter().skip_while(|token| token.to_string() != ":").skip(1);
        type_tokens.cloned().collect::<TokenStream>().to_string()
    };
    tokens.split(|token| token.to_string() == ",").filter(|parameter| !parameter.is_empty()).map(after_name).collect()
}
