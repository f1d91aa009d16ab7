//! Gives each reviewer its model and its server.

use super::layer::{Layer, ReviewerTable};
use crate::app::values::Named;
use crate::review::{Choice, Kind};
use crate::source::failure::Failure;

/// The reviewers of the highest layer that names any.
pub fn choose(layers: &[Layer]) -> Result<Vec<Choice>, Failure> {
    let default = [Named {
        kind: Kind::Claude,
        model: None,
    }];
    let chosen = layers
        .iter()
        .map(|layer| layer.reviewer.as_slice())
        .find(|named| !named.is_empty())
        .unwrap_or(&default);

    let mut choices = Vec::new();
    for (index, named) in chosen.iter().enumerate() {
        let mut choice = Choice {
            kind: named.kind,
            model: None,
            base_url: None,
        };
        if named.kind != Kind::Rules {
            for layer in layers {
                let said = said_by(layer, chosen, index)?;
                choice.model = choice.model.or(said.model);
                choice.base_url = choice.base_url.or(said.base_url);
            }
        }
        choices.push(choice);
    }
    Ok(choices)
}

/// What one layer says about `chosen[index]`.
///
/// A layer that names reviewers speaks of those alone: the server that a file sets for one
/// reviewer must not get the key of another that a flag chose.
fn said_by(layer: &Layer, chosen: &[Named], index: usize) -> Result<ReviewerTable, Failure> {
    let kind = chosen[index].kind;
    let mut said = ReviewerTable::default();
    if let Some(table) = layer.reviewers.get(&kind) {
        said.model.clone_from(&table.model);
        said.base_url.clone_from(&table.base_url);
    }

    let names_its_own = !layer.reviewer.is_empty();
    let named = if names_its_own {
        &layer.reviewer
    } else {
        chosen
    };
    let place = if named == chosen {
        Some(index)
    } else {
        named.iter().position(|other| other.kind == kind)
    };
    let Some(place) = place else { return Ok(said) };
    let inline = named[place].model.clone().filter(|_| names_its_own);
    let model = share(&layer.model, named, place, "models")?;
    // In `claude` and `ollama` with one address, it is Ollama's, and must not get Claude's login.
    let is_anothers =
        layer.base_url.len() == 1 && !kind.is_api() && named.iter().any(|one| one.kind.is_api());
    let base_url = share(&layer.base_url, named, place, "base URLs")?.filter(|_| !is_anothers);
    Ok(ReviewerTable {
        model: inline.or(said.model).or(model),
        base_url: said.base_url.or(base_url),
    })
}

/// One value serves every reviewer; more are dealt out in order, and `rules` may be passed over.
fn share(
    values: &[String],
    named: &[Named],
    place: usize,
    what: &str,
) -> Result<Option<String>, Failure> {
    let takers = |named: &[Named]| named.iter().filter(|one| one.kind != Kind::Rules).count();
    let index = match values.len() {
        0 | 1 => 0,
        count if count == named.len() => place,
        count if count == takers(named) => takers(&named[..place]),
        count => {
            return Err(Failure::new(
                format!("{count} {what} do not pair up with the reviewers"),
                "give one for all reviewers, or one for each in the same order",
            ));
        }
    };
    Ok(values.get(index).cloned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(layers: &[&str]) -> Vec<String> {
        let layers: Vec<Layer> = layers
            .iter()
            .map(|text| Layer::parse(text).unwrap())
            .collect();
        let show = |choice: Choice| {
            let (model, url) = (choice.model, choice.base_url);
            format!(
                "{:?} {} {}",
                choice.kind,
                model.unwrap_or_default(),
                url.unwrap_or_default()
            )
        };
        choose(&layers).unwrap().into_iter().map(show).collect()
    }

    #[test]
    fn each_reviewer_gets_its_own_model() {
        assert_eq!(
            chosen(&[
                "reviewer = ['openai', 'rules', 'openai']\nmodel = ['a', 'b']\nbase_url = 'u'"
            ]),
            ["Openai a u", "Rules  ", "Openai b u"]
        );
        assert_eq!(
            chosen(&[
                "reviewer = ['ollama:qwen3:8b', 'openai']",
                "model = 'any'\n[reviewers.openai]\nmodel = 'own'\nbase_url = 'u'"
            ]),
            ["Ollama qwen3:8b ", "Openai own u"]
        );
    }

    #[test]
    fn a_higher_layer_wins() {
        assert_eq!(
            chosen(&["model = 'high'", "reviewer = 'openai:low'"]),
            ["Openai high "]
        );
    }

    #[test]
    fn one_reviewers_server_does_not_pass_to_another() {
        assert_eq!(
            chosen(&[
                "reviewer = 'anthropic'",
                "reviewer = 'openai'\nbase_url = 'u'"
            ]),
            ["Anthropic  "]
        );
        assert_eq!(
            chosen(&["reviewer = ['claude', 'ollama']\nbase_url = 'u'"]),
            ["Claude  ", "Ollama  u"]
        );
    }
}
