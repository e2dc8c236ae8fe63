"""Sampling takes from the inversion what it would only compute again."""

from unittest.mock import patch

import torch

from faezip.zip import editing
from faezip.zip.edit_generator import plain_estimate
from faezip.zip.editor import Editor
from faezip.zip.regions import WHOLE
from faezip.zip.tether import Tether


def test_the_steps_before_the_first_shift_are_not_run_again(zp, portrait):
    generator, subject = zp.generator, zp.analyze(portrait)
    inversion, times = subject.inversion, editing.timeline(generator, zp.domain)
    _, channels, size, _ = generator.down(subject.sample, torch.tensor([0.5])).h.shape
    editor = Editor("nothing", generator.fingerprint, WHOLE, channels, size, onset=0.55)
    tether = Tether.of([editor], subject.mouth)
    with patch.object(generator, "down", wraps=generator.down) as down:
        edited, steps = editing.edit(generator, zp.domain, inversion, tether, [editor], None)
    assert 0 < down.call_count == sum(t <= steps[0].t for t in times[:-1]) < zp.domain.steps
    fresh = plain_estimate(generator, down.call_args_list[0].args[0], steps[0].t).noise
    assert (steps[0].noise - fresh).norm() < 0.01 * fresh.norm()
    assert (edited - subject.sample).norm() < 0.03 * subject.sample.norm()
