//! Chains of views. With A linked to B, and another side of B to C, all three are one set.
//!
//! A set is grown from one frame, so A with B and B with C come as two sets, each with a part of B. The
//! matches between B and C reach onto the part that the first set has, and that shows both to be one object.

use objnet_geometry::share;

use crate::network::{Basis, Correspondence, Instance, Network};

/// A link lies on a copy if this share of its firm matches do. One that only touches it has few there.
const MIN_SHARED: f32 = 0.2;

/// Joins each network that continues an earlier one to that one.
pub fn chained(networks: Vec<Network>) -> Vec<Network> {
    let mut joined: Vec<Network> = Vec::new();
    for mut network in networks {
        let mut place = joined.len();
        while let Some((host, same)) = continued(&joined, &network) {
            network = absorb(joined.remove(host), network, &same);
            place = place.min(host);
        }
        joined.insert(place.min(joined.len()), network);
    }
    joined
}

/// The first of `hosts` that `guest` continues, and which of its copies each of the guest's is.
fn continued(hosts: &[Network], guest: &Network) -> Option<(usize, Vec<Option<usize>>)> {
    if guest.links.is_empty() {
        return None;
    }
    hosts.iter().enumerate().filter(|(_, host)| !host.links.is_empty()).find_map(|(number, host)| {
        let same: Vec<Option<usize>> = (0..guest.instances.len())
            .map(|ours| {
                (0..host.instances.len()).find(|&theirs| {
                    reaches(guest, ours, &host.instances[theirs])
                        || reaches(host, theirs, &guest.instances[ours])
                })
            })
            .collect();
        // Sets that meet on several copies are neighbours on a shelf, or a pack and its logo.
        (same.iter().flatten().count() == 1).then_some((number, same))
    })
}

/// Whether a link at copy `own` of `network` lies on `other` too.
fn reaches(network: &Network, own: usize, other: &Instance) -> bool {
    let ours = &network.instances[own];
    if ours.picture != other.picture
        || other.basis != Basis::Print
        || !ours.mask.bounds().padded(1.0).meets(other.mask.bounds())
    {
        return false;
    }
    network.links.iter().any(|link| {
        link.instances.iter().position(|&end| end == own).is_some_and(|end| {
            let firm = link.matches.iter().filter(|member| member.is_firm());
            share(firm, |member| other.mask.contains([member.head(), member.tail()][end])) >= MIN_SHARED
        })
    })
}

fn absorb(mut host: Network, guest: Network, same: &[Option<usize>]) -> Network {
    let first_view = host.instances.iter().map(|each| each.view + 1).max().unwrap_or(0);
    let is_flipped = same
        .iter()
        .zip(&guest.instances)
        .any(|(theirs, ours)| theirs.is_some_and(|theirs| host.instances[theirs].mirrored != ours.mirrored));
    let mut places = Vec::new();
    for (ours, &theirs) in guest.instances.into_iter().zip(same) {
        places.push(theirs.unwrap_or(host.instances.len()));
        match theirs {
            Some(theirs) => host.instances[theirs].mask = host.instances[theirs].mask.union(&ours.mask),
            None => host.instances.push(Instance {
                view: first_view + ours.view,
                mirrored: ours.mirrored != is_flipped,
                ..ours
            }),
        }
    }
    let renumbered =
        |link: Correspondence| Correspondence { instances: link.instances.map(|end| places[end]), ..link };
    host.links.extend(guest.links.into_iter().map(renumbered));
    host.gaps.extend(guest.gaps);
    host.parts.extend(guest.parts);
    host
}
