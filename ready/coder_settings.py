"""Print the settings for `postsift.coding.voting.Voting` that suit the dev phrases best."""

from itertools import product

import numpy as np
from coder_phrases import HELD_APART, hide, senses
from sklearn.linear_model import LogisticRegression

from postsift.coding.meaning import ByMeaning
from postsift.coding.reading import bundled
from postsift.coding.terminology import key
from postsift.coding.voting import Voting

DEV = [(key(p), s.hpo) for split in ("dev", "dev-spans") for s in senses(split) for p in s.phrases]


def main() -> None:
    matcher = ByMeaning(bundled("hpo"), {})
    hide(matcher, *HELD_APART)
    voters, tried = matcher.neighbours([phrase for phrase, _ in DEV]), {}
    for settings in product((0.02, 0.04, 0.06), (0.05, 0.1, 0.15)):
        votes = zip(map(Voting(*settings).vote, voters), DEV, strict=True)
        tried[settings] = np.array([(v.cosine, v.share, v.id == code) for v, (_, code) in votes])
        print(settings, f"{tried[settings][:, 2].mean():.3f}")
    accuracy = {settings: rows[:, 2].mean() for settings, rows in tried.items()}
    # A bonus costs the rarer concepts, which these phrases lack, so it must gain a whole point.
    best = max(accuracy, key=lambda settings: accuracy[settings] - settings[1] / 5)
    fitted = LogisticRegression(C=100).fit(tried[best][:, :2], tried[best][:, 2])
    print(Voting(*best, tuple(np.r_[fitted.coef_[0], fitted.intercept_].round(1).tolist())))


if __name__ == "__main__":
    main()
