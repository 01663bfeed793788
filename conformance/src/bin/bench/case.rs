//! A benchmark case: an OpenCL C file with one kernel named `k`, whose comment lines that start with `//>` say how to
//! run it.
//!
//! | Line | Meaning |
//! | --- | --- |
//! | `large NAME=N..`, `small NAME=N..` | The two sets of sizes. Numbers below may be sums and products of these |
//! | `launch GLOBAL.. [local SIZE..]` | The range |
//! | `options TEXT` | Build options |
//! | `value TYPE NUMBER`, `local BYTES` | An argument |
//! | `in TYPE COUNT [LOW HIGH]`, `out TYPE COUNT [LOW HIGH]` | A buffer of random numbers, or else zeros. `out` is checked |
//! | `sums TYPE COUNT LOW HIGH` | A buffer of the running sums of random numbers, from 0 |
//! | `image ORDER CHANNEL WIDTH HEIGHT`, `out-image ..` | A 2D image of `R`, `RGBA` or `sRGBA` in `UNORM_INT8` or `FLOAT` |
//! | `tolerance RELATIVE [OUTLIERS]` | How far results may differ, and what share of them may differ more |

use std::collections::HashMap;
use std::path::Path;

use jetcl_conformance::Grid;
use jetcl_conformance::sys::{CL_FLOAT, CL_R, CL_RGBA, CL_UNORM_INT8, CL_sRGBA};

use crate::Outcome;

pub struct Case {
    pub source: String,
    pub options: String,
    pub grid: Grid,
    pub inputs: Vec<Input>,
    pub tolerance: Option<f64>,
    pub outliers: f64,
}

pub enum Input {
    Value(Vec<u8>),
    Local(usize),
    Memory { contents: Contents, image: Option<([u32; 2], [usize; 3])>, is_output: bool },
}

#[derive(Clone, Copy)]
pub struct Contents {
    pub element: Element,
    count: usize,
    bounds: [f64; 2],
    is_summed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Integer(usize),
    Float,
    Double,
}

impl Element {
    fn named(name: &str) -> Outcome<Element> {
        Ok(match name.trim_start_matches('u') {
            "char" => Element::Integer(1),
            "short" => Element::Integer(2),
            "int" => Element::Integer(4),
            "long" => Element::Integer(8),
            "float" => Element::Float,
            "double" => Element::Double,
            _ => return Err(format!("`{name}` is not a type").into()),
        })
    }

    fn push(self, bytes: &mut Vec<u8>, number: f64) {
        match self {
            Element::Integer(size) => bytes.extend_from_slice(&(number.floor() as i64).to_le_bytes()[..size]),
            Element::Float => bytes.extend((number as f32).to_le_bytes()),
            Element::Double => bytes.extend(number.to_le_bytes()),
        }
    }
}

impl Contents {
    /// The same for every driver.
    pub fn generate(self, seed: u64) -> Vec<u8> {
        let (mut random, mut bytes, mut sum, [low, high]) =
            (fastrand::Rng::with_seed(seed), Vec::new(), 0.0, self.bounds);
        for _ in 0..self.count {
            let number = low + random.f64() * (high - low);
            self.element.push(&mut bytes, if self.is_summed { sum } else { number });
            sum += number.floor();
        }
        bytes
    }
}

impl Case {
    /// `size` is `large` or `small`.
    pub fn read(path: &Path, size: &str) -> Outcome<Case> {
        let source = std::fs::read_to_string(path)?;
        let mut case = Case {
            source: source.clone(),
            options: String::new(),
            grid: Grid::default(),
            inputs: Vec::new(),
            tolerance: None,
            outliers: 0.0,
        };
        let mut sizes = Sizes::default();
        for line in source.lines().filter_map(|line| line.strip_prefix("//>")) {
            let words: Vec<&str> = line.split_whitespace().collect();
            case.follow(&words, size, &mut sizes)
                .map_err(|error| format!("{}: `{}`: {error}", path.display(), line.trim()))?;
        }
        Ok(case)
    }

    fn follow(&mut self, words: &[&str], size: &str, sizes: &mut Sizes) -> Outcome<()> {
        match *words {
            [which @ ("large" | "small"), ref settings @ ..] => {
                for (name, number) in
                    settings.iter().filter(|_| which == size).filter_map(|setting| setting.split_once('='))
                {
                    sizes.0.insert(name.into(), number.parse()?);
                }
            }
            ["options", ref options @ ..] => self.options = options.join(" "),
            ["launch", ref rest @ ..] => {
                let mut parts = rest
                    .split(|&word| word == "local")
                    .map(|part| part.iter().map(|word| sizes.count(word)).collect::<Outcome<Vec<_>>>());
                self.grid = Grid::new(
                    &parts.next().transpose()?.unwrap_or_default(),
                    &parts.next().transpose()?.unwrap_or_default(),
                );
            }
            ["tolerance", relative, ref outliers @ ..] => {
                (self.tolerance, self.outliers) =
                    (Some(relative.parse()?), outliers.first().map_or(Ok(0.0), |share| share.parse())?);
            }
            _ => self.inputs.push(sizes.input(words)?),
        }
        Ok(())
    }
}

#[derive(Default)]
struct Sizes(HashMap<String, f64>);

impl Sizes {
    fn input(&self, words: &[&str]) -> Outcome<Input> {
        Ok(match *words {
            ["value", element, number] => {
                let mut bytes = Vec::new();
                Element::named(element)?.push(&mut bytes, self.number(number)?);
                Input::Value(bytes)
            }
            ["local", bytes] => Input::Local(self.count(bytes)?),
            [kind @ ("in" | "out" | "sums"), element, count, ref bounds @ ..] => {
                let bounds = if let [low, high] = *bounds { [self.number(low)?, self.number(high)?] } else { [0.0; 2] };
                let contents = Contents {
                    element: Element::named(element)?,
                    count: self.count(count)?,
                    bounds,
                    is_summed: kind == "sums",
                };
                Input::Memory { contents, image: None, is_output: kind == "out" }
            }
            [kind @ ("image" | "out-image"), order, channel, width, height] => {
                let (order, channels) = match order {
                    "R" => (CL_R, 1),
                    "sRGBA" => (CL_sRGBA, 4),
                    _ => (CL_RGBA, 4),
                };
                let (channel, element, high) = if channel == "FLOAT" {
                    (CL_FLOAT, Element::Float, 1.0)
                } else {
                    (CL_UNORM_INT8, Element::Integer(1), 256.0)
                };
                let size = [self.count(width)?, self.count(height)?, 1];
                let contents =
                    Contents { element, count: size[0] * size[1] * channels, bounds: [0.0, high], is_summed: false };
                Input::Memory { contents, image: Some(([order, channel], size)), is_output: kind == "out-image" }
            }
            _ => return Err("the line means nothing".into()),
        })
    }

    fn count(&self, text: &str) -> Outcome<usize> {
        Ok(self.number(text)? as usize)
    }

    fn number(&self, text: &str) -> Outcome<f64> {
        for (sign, apply) in [('+', (|a, b| a + b) as fn(f64, f64) -> f64), ('*', |a, b| a * b), ('/', |a, b| a / b)] {
            if let Some((a, b)) = text.rsplit_once(sign) {
                return Ok(apply(self.number(a)?, self.number(b)?));
            }
        }
        self.0.get(text).copied().map_or_else(|| Ok(text.parse()?), Ok)
    }
}
