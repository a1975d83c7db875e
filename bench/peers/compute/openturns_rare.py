"""A failure probability by OpenTURNS, to a relative standard error:
openturns_rare.py PROBLEM importance|subset GOAL SEED. `importance` samples around FORM's design point."""
import json
import sys
import time

import openturns as ot

SUBSET_TRIAL = 2000


def event_of(problem):
    if problem == "rp107":
        names = [f"x{i}" for i in range(10)]
        inputs, margin = ot.Normal(10), f"5 * sqrt(10) - ({' + '.join(names)})"
    else:
        names = ["x1", "x2"]
        inputs, margin = ot.Normal([78064, 0.0104], [11710, 0.00156]), "x1 * x2 - 146.14"
    vector = ot.CompositeRandomVector(ot.SymbolicFunction(names, [margin]), ot.RandomVector(inputs))
    return ot.ThresholdEvent(vector, ot.Less(), 0), inputs


def simulate(algorithm, block, blocks, goal):
    algorithm.setBlockSize(block)
    algorithm.setMaximumOuterSampling(blocks)
    if goal:
        algorithm.setMaximumCoefficientOfVariation(goal)
    algorithm.run()
    return algorithm.getResult()


def importance(event, inputs, goal):
    solver = ot.AbdoRackwitz()
    solver.setStartingPoint(inputs.getMean())
    form = ot.FORM(solver, event)
    form.run()
    return simulate(ot.PostAnalyticalImportanceSampling(form.getResult()), 2000, 10**4, goal)


def subset(event, _, goal):
    """A small run shows how many samples each level needs."""
    trial = simulate(ot.SubsetSampling(event), SUBSET_TRIAL, 1, 0).getCoefficientOfVariation()
    return simulate(ot.SubsetSampling(event), SUBSET_TRIAL, int((trial / goal) ** 2) + 1, 0)


start = time.perf_counter()
ot.RandomGenerator.SetSeed(int(sys.argv[4]))
result = {"importance": importance, "subset": subset}[sys.argv[2]](*event_of(sys.argv[1]), float(sys.argv[3]))
print(json.dumps({"mean": result.getProbabilityEstimate(), "stderr": result.getStandardDeviation(),
                  "seconds": time.perf_counter() - start}))
