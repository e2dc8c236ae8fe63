import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from faezip.faenet.attributes import ATTRIBUTES
from faezip.faenet.encoder import Z_SIZE, AttributeEncoder, reverse_gradient
from faezip.faenet.features import PARTS


@given(st.floats(0, 4))
def test_reversal_is_the_identity_forward_and_minus_lambda_backward(weight):
    f = torch.tensor([1.0, -2.0, 3.0], requires_grad=True)
    out = reverse_gradient(f, weight)
    out.square().sum().backward()
    assert torch.equal(out, f)
    torch.testing.assert_close(f.grad, -weight * 2 * f.detach())


def test_every_projection_has_a_reverse_classifier_for_every_other():
    pairs = AttributeEncoder().classify_reversed(
        torch.zeros(1, 5, Z_SIZE), torch.zeros(1, 5).long()
    )
    assert set(pairs) == {(i, j) for i in ATTRIBUTES for j in ATTRIBUTES if i != j}


@pytest.mark.parametrize(("stepped", "sign"), [("projections", 1), ("reverse", -1)])
def test_one_loss_trains_the_reverse_classifier_and_sets_the_projection_against_it(stepped, sign):
    torch.manual_seed(0)
    encoder = AttributeEncoder().eval()
    features = {part: torch.randn(32, length) for part, length in PARTS.items()}
    sleeves = torch.randint(3, (32,))

    def loss():
        logits = encoder.classify_reversed(encoder(features).z, torch.zeros(32, 5).long())[
            "color", "sleeve"
        ]
        return torch.nn.functional.cross_entropy(logits, sleeves)

    before = loss()
    before.backward()
    torch.optim.SGD(getattr(encoder, stepped).parameters(), lr=0.01).step()
    assert sign * (loss() - before) > 0
