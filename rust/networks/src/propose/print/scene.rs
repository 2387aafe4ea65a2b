//! Two pictures of one scene.
//!
//! With any depth in it, the scene comes as several links, shelf by shelf, that agree on one map.

use objnet_geometry::{median, share};
use objnet_growth::Match;

use super::link::Link;
use crate::Context;
use crate::cut::warp::Warp;

/// A scene spans at least this share of both pictures.
const MIN_AREA: f32 = 0.25;
/// Unlike an object, it runs off a frame along at least this share of its outline.
const MIN_OFF_FRAME: f32 = 0.4;
/// An outline is at the frame within this share of the picture's diagonal.
const FRAME_REACH: f32 = 0.05;
/// A piece lies within this share of the diagonal of the scene's map: parallax, but not a pack's width.
const PARALLAX: f32 = 0.03;
/// The times that the map is fitted again, to the pieces so far.
const ROUNDS: usize = 3;

/// Marks the links that are pieces of a scene as composite, and gives each scene's pictures.
pub fn set_aside(links: &mut [Link], context: Context) -> Vec<[usize; 2]> {
    let mut across: Vec<usize> = (0..links.len()).filter(|&k| !links[k].is_within_a_picture()).collect();
    across.sort_by_key(|&k| (pair(links[k].pictures), std::cmp::Reverse(links[k].evidence.to_bits())));
    let pairs = across.chunk_by(|&a, &b| pair(links[a].pictures) == pair(links[b].pictures));
    let scenes: Vec<Vec<usize>> = pairs.filter_map(|numbers| pieces(numbers, links, context)).collect();
    scenes.iter().flatten().for_each(|&k| links[k].composite = true);
    scenes.iter().map(|pieces| pair(links[pieces[0]].pictures)).collect()
}

/// Whether `pictures`, in either order, are among the `scenes` that `set_aside` gave.
pub fn is_scene(scenes: &[[usize; 2]], pictures: [usize; 2]) -> bool {
    scenes.binary_search(&pair(pictures)).is_ok()
}

fn pair([a, b]: [usize; 2]) -> [usize; 2] {
    [a.min(b), a.max(b)]
}

/// Those of one pair's links, strongest first, that make up a scene with the first.
fn pieces(numbers: &[usize], links: &[Link], context: Context) -> Option<Vec<usize>> {
    let pictures = links[numbers[0]].pictures;
    let matches = |k: usize| {
        let link = &links[k];
        link.matches.iter().map(move |m| if link.pictures == pictures { *m } else { m.reversed() })
    };
    let mut pieces = vec![numbers[0]];
    let tolerance = PARALLAX * context.pictures[pictures[1]].diagonal();
    for _ in 0..ROUNDS {
        let map = Warp::fit_plane(&pieces.iter().flat_map(|&k| matches(k)).collect::<Vec<_>>())?;
        let error = |k: usize| median(matches(k).map(|m| map.apply(m.head()).distance(m.tail())));
        pieces.truncate(1);
        pieces.extend(numbers[1..].iter().filter(|&&k| error(k) <= Some(tolerance)));
    }
    let is_large = |picture: usize| {
        let area = |&k: &usize| links[k].ends[usize::from(links[k].pictures[0] != picture)].hull.area();
        pieces.iter().map(area).sum::<f32>()
            >= MIN_AREA * context.pictures[picture].bounds().size().element_product()
    };
    if !pictures.into_iter().all(is_large) {
        return None;
    }
    let whole = Link::new(pictures, pieces.iter().flat_map(|&k| matches(k)).collect(), Vec::new())?;
    (pieces.iter().any(|&k| links[k].composite) || runs_off_frame(&whole, context)).then_some(pieces)
}

fn runs_off_frame(link: &Link, context: Context) -> bool {
    let pictures = link.pictures.map(|picture| context.pictures[picture]);
    let clear = pictures.map(|picture| picture.bounds().padded(-FRAME_REACH * picture.diagonal()));
    let is_outline = |member: &&Match| link.ends[0].hull.depth(member.head()) < link.ends[0].radius;
    let is_off = |member: &Match| !clear[0].contains(member.head()) || !clear[1].contains(member.tail());
    share(link.matches.iter().filter(is_outline), is_off) >= MIN_OFF_FRAME
}
