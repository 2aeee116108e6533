"""The ConvSOM beside the ConvNet of the thesis's figure 5.3, and what winnowing saves.

The ConvNet runs in plain Keras, so that nothing of ours can slow it. Its clock stops while it is
tested, every quarter of an epoch, and for good when it first reaches 99%.
"""

from functools import cache, partial
from statistics import mean

import numpy as np
from harness import Check, Lap, Row, clock, duration, figure, race, release, versus

import cogloop
from cogloop.scenario.plan import Plan
from cogloop_basics import MNIST
from cogloop_convsom import ConvSOM, Winnowing

GOAL, SEEDS = 0.99, range(3)
BATCH, TESTS_AN_EPOCH, MOST_EPOCHS = 128, 4, 10


@cache
def parts(**subset):
    items = MNIST(**subset).items()
    return items.select("train"), items.select("test")


def shipped(name):
    return Plan(cogloop.Scenario.read(name)).conditions[0].pairing.agent.learner


def convsom(learner, seeds=SEEDS, **subset):
    """Its mean training time, and each seed's accuracy."""
    (training, test), seconds, accuracies = parts(**subset), [], []
    cogloop.train(learner, training.take(np.arange(50)), epochs=1)
    for seed in seeds:
        train = partial(cogloop.train, learner, training, seed=seed)
        (lap,) = race({"": train}, turns=1, seconds=0, warm_up=False)
        named = lap.answer.respond(test)["prediction"].values
        seconds.append(lap.seconds)
        accuracies.append(np.mean(named == test.label("class")))
    return Lap("cogloop", mean(seconds), accuracies)


@cache
def convnet():
    """Its mean time to the goal, and each seed's epochs."""
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(cogloop.thread_count())
    seconds, epochs = zip(*map(convnet_to_the_goal, SEEDS), strict=True)
    return Lap(f"ConvNet, {release('tensorflow')}", mean(seconds), epochs)


def convnet_to_the_goal(seed):
    import keras
    from keras import layers

    keras.utils.set_random_seed(seed)
    (training, test), rng = parts(), np.random.default_rng(seed)
    net = keras.Sequential([keras.Input((28, 28, 1))])
    for filters in (32, 64):
        net.add(layers.Conv2D(filters, 5, padding="same", activation="relu"))
        net.add(layers.MaxPool2D())
    for layer in (layers.Flatten(), layers.Dense(1024, "relu"), layers.Dense(10, "softmax")):
        net.add(layer)
    net.compile(keras.optimizers.Adam(0.001), "sparse_categorical_crossentropy")
    seconds, tests = 0.0, 0
    for _ in range(MOST_EPOCHS):
        order = rng.permutation(len(training))
        for rows in np.array_split(order, TESTS_AN_EPOCH):
            images, labels, begun = training.values[rows], training.label("class")[rows], clock()
            net.fit(images, labels, batch_size=BATCH, shuffle=False, verbose=0)
            seconds, tests = seconds + clock() - begun, tests + 1
            named = net.predict(test.values, batch_size=500, verbose=0).argmax(axis=1)
            if np.mean(named == test.label("class")) >= GOAL:
                return seconds, tests / TESTS_AN_EPOCH
    raise RuntimeError(f"the ConvNet did not reach {GOAL:.0%} in {MOST_EPOCHS} epochs")


def to_the_goal(learner):
    ours, peer = convsom(learner), convnet()
    reached = ", ".join(f"{each:.2%}" for each in ours.answer)
    epochs = ", ".join(f"{each:g}" for each in peer.answer)
    check = Check(f"{reached}; the ConvNet took {epochs} epochs", min(ours.answer) >= GOAL)
    return versus(ours, peer, check=check, target=3)


def winnowing(layers, **subset):
    plain = [layer for layer in layers if not isinstance(layer, Winnowing)]
    without, winnowed = (
        convsom(ConvSOM(target="class", layers=each), [0], **subset) for each in (plain, layers)
    )
    return Row(
        {
            "without winnowing": f"{duration(without.seconds)}, {without.answer[0]:.2%}",
            "with it": f"{duration(winnowed.seconds)}, {winnowed.answer[0]:.2%}",
            "speed-up": figure(without.seconds / winnowed.seconds),
        }
    )


def cases(options):
    usual = ConvSOM(target="class")
    yield "to 99% on MNIST, the default layers", partial(to_the_goal, usual)
    yield "to 99% on MNIST, `convsom/mnist`", partial(to_the_goal, shipped("convsom/mnist"))
    winnowed = [usual.layers[0], Winnowing(), *usual.layers[1:]]
    yield "the default layers, all of MNIST", partial(winnowing, winnowed)
    zeros_and_ones = {"classes": (0, 1), "train_per_class": 2000}
    thesis = shipped("convsom/thesis").layers
    yield "the thesis's layers, 4,000 zeros and ones", partial(winnowing, thesis, **zeros_and_ones)
