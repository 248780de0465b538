"""How well each cosine threshold tells two ways of putting one need from two needs. Downloads the embedding model."""

import argparse
from itertools import combinations
from pathlib import Path

import yaml

from scrimmage.proposals.similar import THRESHOLD, load_model, meaning_of


def scored_pairs():
    """(cosine, whether the two are one need) for every pair in needs.yaml."""
    embed, vectors = load_model(), []
    for need, ways in enumerate(yaml.safe_load(Path(__file__).with_name("needs.yaml").read_text())):
        for name, purpose in ways.items():
            flag = {"flag_type": "new_tool", "details": {"tool_name": name, "tool_purpose": purpose}}
            vectors.append((need, embed(meaning_of(flag))))
    return [(float(a @ b), one == other) for (one, a), (other, b) in combinations(vectors, 2)]


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    pairs = scored_pairs()
    alike = sum(same for _, same in pairs)
    print(f"{len(pairs)} pairs, of which {alike} are one need\nthreshold  right  wrong  precision  recall    F1")
    for threshold in (step / 100 for step in range(30, 85, 5)):
        linked = [same for cosine, same in pairs if cosine >= threshold]
        right = sum(linked)
        figures = f"{right / max(len(linked), 1):9.2f}  {right / alike:6.2f}  {2 * right / (len(linked) + alike):4.2f}"
        mark = "  <- in use" if threshold == THRESHOLD else ""
        print(f"{threshold:9.2f}  {right:5}  {len(linked) - right:5}  {figures}{mark}")


if __name__ == "__main__":
    main()
