//! The objects that stand alone in a picture. They are no set there, but `join` may find them in others.

use super::posing::posed;
use super::things::Thing;
use crate::candidate::{Candidate, Copy, MAX_OVERLAP, Modelled};
use crate::judge::Chosen;
use crate::judge::recognition::prominence_of;
use crate::survey::Survey;

/// The most that one picture offers, the largest first.
const MAX_LONE: usize = 6;
/// No like mask vouches for a lone one, so the model must be this sure of it.
const MIN_QUALITY: f32 = 0.8;

/// A candidate of one copy for each sure and prominent thing that no `chosen` set explains.
pub fn lone(things: &[Thing], chosen: &[Chosen], survey: &Survey) -> Vec<Candidate> {
    // The sky and the table run out of the picture.
    let is_object = |thing: &&Thing| {
        thing.quality >= MIN_QUALITY && prominence_of(thing.area, survey) >= 1.0 && !thing.is_cut
    };
    let mut objects: Vec<&Thing> = things.iter().filter(is_object).collect();
    objects.sort_by(|a, b| b.area.total_cmp(&a.area));
    let mut found: Vec<Candidate> = Vec::new();
    for thing in objects {
        let meets = |copy: &Copy| copy.covers(&thing.points).max(thing.covers(&copy.points)) > MAX_OVERLAP;
        let mut taken = chosen.iter().map(|each| &each.set).chain(&found).flat_map(|set| &set.copies);
        if found.len() < MAX_LONE && !taken.any(meets) {
            found.extend(candidate(thing, survey));
        }
    }
    found
}

fn candidate(thing: &Thing, survey: &Survey) -> Option<Candidate> {
    let seen =
        Modelled { looseness: 0.0, quality: thing.quality, features: thing.features.to_vec(), known: None };
    Some(Candidate { modelled: Some(seen), ..posed(&[thing], survey)? })
}
