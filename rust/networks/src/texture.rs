//! Telling a texture from a crowd of copies.
//!
//! Text, bricks and checks match themselves everywhere, and so do five hundred tins. But a
//! texture's links are all poor: they fit barely better than when slid aside, or are mostly edges.

use objnet_geometry::median;

use crate::Context;
use crate::family::families;
use crate::link::{EndIndex, Link};

/// Links are one family where they share this much of the smaller region; a texture's are ragged.
const MIN_OVERLAP: f32 = 0.3;
/// A family is a crowd from this many links on; or from fewer, if they have this many matches.
const CROWD_LINKS: usize = 25;
const MIN_LINKS: usize = 5;
const CROWD_MATCHES: usize = 5000;
/// It is a texture if its usual link has less grip than this, or a smaller share of firm matches.
const MIN_GRIP: f32 = 1.7;
const MIN_FIRM: f32 = 0.42;
/// A link that exceeds both by this factor is an object lying on the texture.
const STANDS_OUT: f32 = 1.35;

/// The links that are not texture. Each comes with the share of its cluster that was firm.
pub fn without_texture(measured: Vec<(Link, f32)>, context: Context) -> Vec<Link> {
    let (links, firm): (Vec<Link>, Vec<f32>) = measured.into_iter().unzip();
    let quality: Vec<f32> =
        links.iter().zip(firm).map(|(link, firm)| (link.grip() / MIN_GRIP).min(firm / MIN_FIRM)).collect();
    let mut kept = vec![true; links.len()];
    for family in
        families(&links, &EndIndex::new(&links, context.pictures.len()), MIN_OVERLAP, context.watch).groups()
    {
        let matches: usize = family.iter().map(|&k| links[k].matches.len()).sum();
        let is_crowd = family.len() >= CROWD_LINKS || (family.len() >= MIN_LINKS && matches >= CROWD_MATCHES);
        let weighted = family.iter().flat_map(|&k| std::iter::repeat_n(quality[k], links[k].matches.len()));
        if is_crowd && median(weighted) < Some(1.0) {
            family.into_iter().for_each(|k| kept[k] = quality[k] >= STANDS_OUT);
        }
    }
    links.into_iter().zip(kept).filter_map(|(link, is_kept)| is_kept.then_some(link)).collect()
}
