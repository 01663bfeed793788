//! Builds vectors from chosen lanes of others with two-input shuffles.
//!
//! The inputs are halved, and what the outputs want of each half is packed into as few vectors as hold it. So `n` outputs
//! that each draw on `n` inputs, as in a transposition, take `n log n` shuffles.

use jetcl_ir::Value;
use jetcl_passes::Folder;
use smallvec::SmallVec;

/// A lane of an input.
pub(crate) type Source = (Value, u8);

/// What each lane of an output should be, where it matters.
pub(crate) type Wanted = SmallVec<[Option<Source>; 16]>;

/// The inputs all have one type, and each output wants at least one lane and has no more than they do.
pub(crate) fn route(out: &mut Folder, outputs: &[Wanted]) -> Vec<Value> {
    let is_hard = |wanted: &&Wanted| inputs(std::iter::once(*wanted)).len() > 2;
    let hard = inputs(outputs.iter().filter(is_hard));
    let mut outputs = outputs.to_vec();
    if let Some(&middle) = hard.get(hard.len() / 2) {
        let is_hard: Vec<bool> = outputs.iter().map(|wanted| is_hard(&wanted)).collect();
        let hard = || outputs.iter().zip(&is_hard).filter(|(_, is_hard)| **is_hard).map(|(wanted, _)| wanted);
        let halves = [true, false].map(|lower| pack(out, hard(), |input| (input < middle) == lower));
        let hard = outputs.iter_mut().zip(&is_hard).filter(|(_, is_hard)| **is_hard);
        for (index, (wanted, _)) in hard.enumerate() {
            for source in wanted.iter_mut().flatten() {
                if let Some((packed, sources)) = &halves[usize::from(source.0 >= middle)][index] {
                    let lane = sources.iter().position(|other| *other == Some(*source)).expect("it was packed");
                    *source = (*packed, lane as u8);
                }
            }
        }
    }
    outputs.iter().map(|wanted| shuffle(out, wanted)).collect()
}

/// Joins narrow vectors of one type into vectors of `lanes`. Gives where each one's first lane went.
pub(crate) fn concatenate(out: &mut Folder, pieces: &[Value], lanes: u8) -> Vec<Source> {
    let width = out.ty(pieces[0]).lanes;
    if width == 1 || width == lanes {
        return pieces.iter().map(|&piece| (out.splat(piece, lanes), 0)).collect();
    }
    let pairs: Vec<Value> =
        pieces.chunks(2).map(|pair| out.shuffle(pair[0], pair[pair.len() - 1], 0..2 * usize::from(width))).collect();
    let joined = concatenate(out, &pairs, lanes);
    (0..pieces.len()).map(|index| (joined[index / 2].0, joined[index / 2].1 + width * (index % 2) as u8)).collect()
}

/// For each output that wants lanes of several inputs in one half, a vector that has those lanes, and its contents.
fn pack<'a>(
    out: &mut Folder,
    outputs: impl Iterator<Item = &'a Wanted>,
    in_half: impl Fn(Value) -> bool,
) -> Vec<Option<(Value, Wanted)>> {
    let (mut bins, mut choices) = (Vec::<Wanted>::new(), Vec::new());
    for wanted in outputs {
        let mut part = Wanted::new();
        for &source in wanted.iter().filter(|source| source.is_some_and(|(input, _)| in_half(input))) {
            if !part.contains(&source) {
                part.push(source);
            }
        }
        let [first, _, ..] = inputs(std::iter::once(&part))[..] else {
            choices.push(None);
            continue;
        };
        let lanes = usize::from(out.ty(first).lanes);
        let fits = |bin: &Wanted| bin.len() + part.iter().filter(|source| !bin.contains(source)).count() <= lanes;
        // Packing pays only where the same inputs are shuffled for both.
        let shares = |bin: &Wanted| bin.iter().flatten().any(|source| source.0 == first);
        let choice = bins.iter().rposition(|bin| shares(bin) && fits(bin)).unwrap_or_else(|| {
            bins.push(Wanted::new());
            bins.len() - 1
        });
        part.retain(|source| !bins[choice].contains(source));
        bins[choice].extend(part);
        choices.push(Some(choice));
    }
    for bin in &mut bins {
        bin.resize(out.ty(bin[0].expect("a bin is not empty").0).lanes.into(), None);
    }
    let packed = route(out, &bins);
    choices.into_iter().map(|choice| choice.map(|bin| (packed[bin], bins[bin].clone()))).collect()
}

fn inputs<'a>(outputs: impl Iterator<Item = &'a Wanted>) -> Vec<Value> {
    let mut inputs: Vec<Value> = outputs.flatten().flatten().map(|source| source.0).collect();
    inputs.sort_unstable();
    inputs.dedup();
    inputs
}

/// An output that draws on at most two inputs, and may have more lanes than they do.
pub(crate) fn shuffle(out: &mut Folder, wanted: &Wanted) -> Value {
    let inputs = inputs(std::iter::once(wanted));
    let (a, b) = (inputs[0], inputs[inputs.len() - 1]);
    let lanes = usize::from(out.ty(a).lanes);
    let index = |(position, source): (usize, &Option<Source>)| match *source {
        Some((input, lane)) => usize::from(lane) + if input == a { 0 } else { lanes },
        None => position % lanes,
    };
    match wanted[..] {
        [Some((input, lane))] => out.extract(input, lane),
        _ => out.shuffle(a, b, wanted.iter().enumerate().map(index)),
    }
}
