//! Writes a case as OpenCL C.

use std::fmt::{self, Display, Formatter};

use crate::case::*;
use crate::oracle::Expected;

pub const OPTIONS: &str = "-cl-std=CL3.0 -w";

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let name = format!("{:?}", self.scalar).to_lowercase();
        if self.lanes == 1 { f.write_str(&name) } else { write!(f, "{name}{}", self.lanes) }
    }
}

/// The kernel `k` takes the arrays that are arguments, then the parameters.
pub fn source(case: &Case, expected: &Expected) -> String {
    let mut printer = Printer { case, functions: String::new(), names: 0, mentions: vec![false; case.variables.len()] };
    let body = printer.block(&case.body, 1, None);
    let mut text = "#pragma OPENCL FP_CONTRACT OFF\n".to_owned();
    let (mut arguments, mut declarations) = (Vec::new(), String::new());
    for (index, (array, length)) in case.arrays.iter().zip(&expected.lengths).enumerate() {
        let element = array.element.times(1);
        if [&body, &printer.functions].iter().any(|code| code.contains(&format!(" S{index} "))) {
            text += &format!("typedef struct {{ {element} f0, f1, f2; }} S{index};\n");
        }
        match array.space {
            Space::Local | Space::Private => {
                declarations +=
                    &format!("    {} {element} a{index}[{length}] __attribute__((aligned(32)));\n", qualifier(array));
            }
            Space::Table => {
                let values: Vec<String> =
                    expected.contents[0][index].iter().map(|&bits| literal(element, bits)).collect();
                text += &format!("constant {element} a{index}[] = {{{}}};\n", values.join(", "));
            }
            _ => arguments.push(pointer(index, array)),
        }
    }
    arguments.extend((0..PARAMETERS).map(|index| format!("int v{index}")));
    for index in (PARAMETERS..case.variables.len()).filter(|&index| printer.mentions[index]) {
        let first = printer.target(index).map_or("0".to_owned(), |array| format!("a{array}"));
        declarations += &format!("    {} = {first};\n", printer.declaration(index));
    }
    format!("{text}{}kernel void k({}) {{\n{declarations}{body}}}\n", printer.functions, arguments.join(", "))
}

fn qualifier(array: &Array) -> &'static str {
    ["global", "constant", "local", "local", "private", "constant"][array.space as usize]
}

fn pointer(index: usize, array: &Array) -> String {
    format!("{} {} *a{index}", qualifier(array), array.element.times(1))
}

fn literal(ty: Type, bits: u64) -> String {
    let scalar = ty.scalar;
    let text = match scalar {
        Scalar::Float => format!("{:?}f", f32::from_bits(bits as u32)),
        Scalar::Double => format!("{:?}", scalar.real(bits)),
        Scalar::Int if (bits as i32).unsigned_abs() < 1 << 31 => scalar.integer(bits).to_string(),
        Scalar::Uint => format!("{bits}u"),
        Scalar::Ulong => format!("{bits}ul"),
        _ => format!("({}){bits}ul", scalar.times(1)),
    };
    if ty.lanes > 1 { format!("({ty})({text})") } else { text }
}

struct Printer<'a> {
    case: &'a Case,
    functions: String,
    /// How many functions and graphs have been named.
    names: usize,
    /// By variable.
    mentions: Vec<bool>,
}

impl Printer<'_> {
    /// The array that a variable points into.
    fn target(&self, variable: usize) -> Option<usize> {
        self.case.pointers.iter().find(|pointer| pointer.0 == variable).map(|pointer| pointer.1)
    }

    fn declaration(&self, variable: usize) -> String {
        match self.target(variable).map(|array| &self.case.arrays[array]) {
            Some(array) => format!("{} {} *v{variable}", qualifier(array), array.element.times(1)),
            None => format!("{} v{variable}", self.case.variables[variable]),
        }
    }

    /// An array's address plus an index, in terms of a pointer if the index starts with one.
    fn address(&mut self, array: usize, index: &Expression) -> String {
        let is_pointer =
            |term: &Expression| matches!(term.operator, Operator::Variable(at) if self.target(at) == Some(array));
        match (index.operator, &index.operands[..]) {
            (Operator::Infix("+"), [first, second]) if is_pointer(first) => {
                format!("{} + {}", self.address(array, first), self.expression(second))
            }
            (Operator::Variable(variable), _) if is_pointer(index) => {
                self.mentions[variable] = true;
                format!("v{variable}")
            }
            _ => format!("a{array} + {}", self.expression(index)),
        }
    }

    /// `returns` is the type of the function that the block is in.
    fn block(&mut self, block: &[Statement], depth: usize, returns: Option<Type>) -> String {
        let indent = "    ".repeat(depth);
        block.iter().map(|statement| format!("{indent}{}\n", self.statement(statement, depth, returns))).collect()
    }

    fn statement(&mut self, statement: &Statement, depth: usize, returns: Option<Type>) -> String {
        let (e, indent) = (self.each(&statement.expressions), "    ".repeat(depth));
        if let Kind::Call { is_inlined } = statement.kind {
            return format!("{} = {};", e[0], self.function(statement, is_inlined));
        }
        let braced = |block: &Vec<Statement>| format!("{{\n{}{indent}}}", self.block(block, depth + 1, returns));
        let b: Vec<String> = statement.blocks.iter().map(braced).collect();
        match &statement.kind {
            Kind::Assign => match statement.expressions[0].operator {
                Operator::Element(array, Form::Unaligned) => {
                    let place = &statement.expressions[0];
                    format!(
                        "vstore{}({}, 0, a{array} + {});",
                        place.ty.lanes,
                        e[1],
                        self.expression(&place.operands[0])
                    )
                }
                Operator::Variable(variable) if let Some(array) = self.target(variable) => {
                    format!("v{variable} = {};", self.address(array, &statement.expressions[1]))
                }
                _ => format!("{} = {};", e[0], e[1]),
            },
            Kind::Atomic(name) => {
                format!(
                    "{}atomic_{name}(&{}, {});",
                    e.get(2).map_or(String::new(), |old| format!("{old} = ")),
                    e[0],
                    e[1]
                )
            }
            Kind::Collective(scope, collective) => {
                let scope = ["work_group", "sub_group"][*scope as usize];
                let call = match collective {
                    Collective::Sum => format!("reduce_add({})", e[1]),
                    Collective::Greatest => format!("reduce_max({})", e[1]),
                    Collective::InclusiveSum => format!("scan_inclusive_add({})", e[1]),
                    Collective::ExclusiveSum => format!("scan_exclusive_add({})", e[1]),
                    Collective::Rotate(distance) => {
                        format!("shuffle({}, (get_sub_group_local_id() + {distance}) % get_sub_group_size())", e[1])
                    }
                    Collective::Any => format!("any({} != 0) != 0", e[1]),
                    Collective::Broadcast => {
                        format!("broadcast({}, 0{})", e[1], if scope == "work_group" { ", 0, 0" } else { "" })
                    }
                };
                format!("{} = {scope}_{call};", e[0])
            }
            Kind::Barrier => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);".to_owned(),
            Kind::If if statement.blocks[1].is_empty() => format!("if ({}) {}", e[0], b[0]),
            Kind::If => format!("if ({}) {} else {}", e[0], b[0], b[1]),
            Kind::For => format!("for ({0} = {1}; {2}; {0} = {3}) {4}", e[0], e[1], e[2], e[3], b[0]),
            Kind::DoWhile => format!("do {} while ({});", b[0], e[0]),
            Kind::Switch => {
                let label =
                    |case: usize| if case + 1 == b.len() { "default".to_owned() } else { format!("case {case}") };
                let cases: String =
                    b.iter().enumerate().map(|(case, code)| format!("{indent}{}: {code}\n", label(case))).collect();
                format!("switch ({}) {{\n{cases}{indent}}}", e[0])
            }
            Kind::Graph(targets) => {
                self.names += 1;
                let (name, fuel, end) = (format!("g{}_", self.names), &e[0], targets.len());
                let node = |(node, [taken, other]): (usize, &[usize; 2])| {
                    let start = format!("{name}{node}: if ({fuel} == 0) goto {name}{end}; else {fuel}--;");
                    let finish = format!("if ({}) goto {name}{taken}; else goto {name}{other};", e[1 + node]);
                    format!("{start}\n{indent}{}\n{indent}{finish}\n{indent}", b[node])
                };
                format!("{}{name}{end}:;", targets.iter().enumerate().map(node).collect::<String>())
            }
            Kind::Break => "break;".to_owned(),
            Kind::Continue => "continue;".to_owned(),
            Kind::Return if returns.is_some() => format!("return {};", e[0]),
            _ => "return;".to_owned(),
        }
    }

    /// Adds a function, and gives the call of it.
    fn function(&mut self, call: &Statement, is_inlined: bool) -> String {
        let (case, ty) = (self.case, call.expressions[0].ty);
        let outer = std::mem::replace(&mut self.mentions, vec![false; case.variables.len()]);
        let body = self.block(&call.blocks[0], 1, Some(ty));
        let arrays = case.arrays.iter().enumerate().map(|(index, array)| (pointer(index, array), format!("a{index}")));
        let variables = case.variables.iter().enumerate().filter(|&(index, _)| self.mentions[index]);
        let variables = variables.map(|(index, _)| (self.declaration(index), format!("v{index}")));
        let (parameters, arguments): (Vec<String>, Vec<String>) = arrays.chain(variables).unzip();
        self.mentions.iter_mut().zip(outer).for_each(|(inner, outer)| *inner |= outer);
        self.names += 1;
        let (name, attribute) =
            (format!("f{}", self.names), if is_inlined { "" } else { "__attribute__((noinline)) " });
        self.functions += &format!("{attribute}{ty} {name}({}) {{\n{body}    return 0;\n}}\n", parameters.join(", "));
        format!("{name}({})", arguments.join(", "))
    }

    fn each(&mut self, expressions: &[Expression]) -> Vec<String> {
        expressions.iter().map(|expression| self.expression(expression)).collect()
    }

    fn expression(&mut self, expression: &Expression) -> String {
        let (ty, e) = (expression.ty, self.each(&expression.operands));
        let arrays = &self.case.arrays;
        let space = |array: usize| qualifier(&arrays[array]);
        match expression.operator {
            Operator::Constant(bits) => literal(ty, bits),
            Operator::Variable(index) => {
                self.mentions[index] = true;
                self.target(index).map_or(format!("v{index}"), |array| format!("(v{index} - a{array})"))
            }
            Operator::Query(query, axis) => match query {
                Query::GlobalId => format!("get_global_id({axis})"),
                Query::GlobalSize => format!("get_global_size({axis})"),
                Query::GlobalOffset => format!("get_global_offset({axis})"),
                Query::GlobalLinearId => "get_global_linear_id()".to_owned(),
                Query::LocalId => format!("get_local_id({axis})"),
                Query::LocalSize => format!("get_local_size({axis})"),
                Query::LocalLinearId => "get_local_linear_id()".to_owned(),
                Query::GroupId => format!("get_group_id({axis})"),
                Query::NumGroups => format!("get_num_groups({axis})"),
                Query::SubGroupLocalId => "(size_t)get_sub_group_local_id()".to_owned(),
            },
            Operator::Element(array, Form::Subscript)
                if self.case.pointers.iter().any(|pointer| pointer.1 == array) =>
            {
                format!("(*({}))", self.address(array, &expression.operands[0]))
            }
            Operator::Element(array, Form::Byte) => format!("(({} uchar *)a{array})[{}]", space(array), e[0]),
            Operator::Element(array, Form::Subscript) => format!("a{array}[{}]", e[0]),
            Operator::Element(array, Form::Vector) => format!("(({} {ty} *)a{array})[{}]", space(array), e[0]),
            Operator::Element(array, Form::Unaligned) => format!("vload{}(0, a{array} + {})", ty.lanes, e[0]),
            Operator::Element(array, Form::Field(field)) => {
                format!("(({} S{array} *)a{array})[{}].f{field}", space(array), e[0])
            }
            Operator::EitherElement(first, second) => {
                let generic = if space(first) == space(second) { String::new() } else { format!("({ty} *)") };
                format!("({} ? {generic}a{first} : {generic}a{second})[{}]", e[1], e[0])
            }
            Operator::Infix(name @ ("<" | "<=" | ">" | ">=" | "==" | "!="))
                if let Operator::Variable(variable) = expression.operands[0].operator
                    && let Some(array) = self.target(variable) =>
            {
                format!("(v{variable} {name} {})", self.address(array, &expression.operands[1]))
            }
            Operator::Infix("?") => format!("({} ? {} : {})", e[0], e[1], e[2]),
            Operator::Infix(name) => format!("({} {name} {})", e[0], e[1]),
            Operator::Prefix(name) => format!("({name} {})", e[0]),
            Operator::Function(name) => format!("{name}({})", e.join(", ")),
            Operator::Convert if ty.lanes == 1 => format!("({ty}){}", e[0]),
            Operator::Convert => format!("convert_{ty}({})", e[0]),
            Operator::Saturate => format!("convert_{ty}_sat({})", e[0]),
            Operator::Compose => format!("({ty})({})", e.join(", ")),
            Operator::Swizzle(picks) => {
                format!(
                    "({}).{}",
                    e[0],
                    picks[..ty.lanes].iter().map(|&pick| ['x', 'y', 'z', 'w'][pick]).collect::<String>()
                )
            }
        }
    }
}
