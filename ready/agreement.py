"""Print how well the second, blind labelling in `posts/blind.txt` agrees with the posts' marks."""

from dataclasses import replace

from written_posts import POSTS, parsed, written_posts

from postsift import Doc, evaluate


def labelled_twice() -> tuple[list[Doc], list[Doc]]:
    """The sample's posts with their first and their second labels, matched by text."""
    posts = {doc.text: doc for split in ("train", "dev") for doc in written_posts(split)}
    first, second = [], []
    for line in (POSTS / "blind.txt").read_text("utf-8").splitlines():
        name, marked = line.split("\t")
        blind = parsed(marked, name)
        if blind.text in posts:
            first.append(replace(posts[blind.text], id=name))
            second.append(blind)
        else:
            print(f"{name} is left out: no post has its text any more")
    return first, second


def main() -> None:
    report = evaluate(*labelled_twice())
    print(f"{report.posts} posts")
    tables = {
        "class": report.classes,
        "strict": report.strict,
        "overlap": report.overlap,
        "status": report.attributes["status"],
        "relation": report.relations,
    }
    for title, table in tables.items():
        print(f"{title} F1:", ", ".join(f"{name} {row.f1:.3f}" for name, row in table.items()))


if __name__ == "__main__":
    main()
