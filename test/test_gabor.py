import cv2
import numpy as np
import pytest

from face_memory.matching import gabor


def texture(seed):
    noise = np.random.default_rng(seed).uniform(0, 255, (gabor.SIDE, gabor.SIDE))
    return cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 1), None, 0, 200, cv2.NORM_MINMAX, cv2.CV_8U)


@pytest.mark.parametrize("grey", [texture(0), np.zeros((64, 64), np.uint8), np.full((64, 64), 255, np.uint8)])
def test_any_picture_gives_19_unit_jets_of_18_responses(grey):
    jets = gabor.jets(grey)
    assert (jets.shape, jets.dtype) == ((19, 18), np.float32)
    np.testing.assert_allclose(np.linalg.norm(jets, axis=1), 1, atol=1e-5)


def test_sampling_gives_what_filtering_the_whole_picture_does():
    grey, bank = texture(1), gabor.kernels(gabor.WAVELENGTHS, 10)
    x, y = np.transpose(gabor.POINTS)
    for responses, kernel in zip(gabor.JetSampler(gabor.POINTS, bank)(grey).T, bank.T, strict=True):
        for part in (np.real, np.imag):
            whole = cv2.filter2D(grey, cv2.CV_32F, part(kernel).reshape(21, 21), borderType=cv2.BORDER_REPLICATE)
            np.testing.assert_allclose(part(responses), whole[y, x], atol=0.02)


@pytest.mark.parametrize("scale", range(3))
@pytest.mark.parametrize("orientation", range(6))
def test_a_grating_excites_the_kernel_of_its_own_scale_and_orientation(scale, orientation):
    y, x = np.mgrid[: gabor.SIDE, : gabor.SIDE]
    angle = orientation * np.pi / 6
    wave = np.cos(2 * np.pi * (x * np.cos(angle) + y * np.sin(angle)) / gabor.WAVELENGTHS[scale])
    assert set(gabor.jets((128 + 100 * wave).astype(np.uint8)).argmax(axis=1)) == {6 * scale + orientation}


def test_brightness_contrast_and_a_small_shift_matter_less_than_content():
    jets = gabor.jets(texture(2))
    assert gabor.similarity(jets, gabor.jets(texture(2) // 2 + 60)) > 0.999
    assert gabor.similarity(jets, gabor.jets(np.roll(texture(2), 1, axis=1))) > 0.97
    assert gabor.similarity(jets, gabor.jets(texture(3))) < 0.9


def test_similarity_is_the_mean_cosine_and_broadcasts():
    jets = np.array([gabor.jets(texture(seed)) for seed in range(3)])
    expected = [[np.mean([p @ q for p, q in zip(a, b, strict=True)]) for b in jets] for a in jets]
    np.testing.assert_allclose(gabor.similarity(jets[:, None], jets), expected, atol=1e-5)


def test_a_face_of_the_wrong_shape_is_refused():
    with pytest.raises(ValueError, match="64x64"):
        gabor.jets(np.zeros((64, 64, 3), np.uint8))
