package io.tiercel.contract;

import static io.tiercel.TestThreads.awaitResult;
import static io.tiercel.TestThreads.startTask;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tiercel.ClientTestBase;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * Runs every applicable scenario in each case of a pairwise covering, and checks the invariants after each.
 *
 * <p>The cases share servers, each under its own key prefix. The scenarios of a case share two clients, and each
 * builds its own cache on them.
 */
class CacheContractTest extends ClientTestBase {
    static final List<Scenario> SCENARIOS = Stream.of(ReadScenarios.ALL, WriteScenarios.ALL, InvalidationScenarios.ALL)
            .flatMap(List::stream)
            .toList();

    /** JUnit consumes the stream lazily, so only one case's clients are open at a time. */
    @TestFactory
    Stream<DynamicContainer> everyCaseKeepsTheContract() {
        return CaseMatrix.createCovering(CaseMatrix.SEED, SCENARIOS).stream()
                .map(options -> dynamicContainer(options.toString(), createTests(options)));
    }

    private Stream<DynamicTest> createTests(ContractCase options) {
        Deployment deployment = Deployment.create(options.topology(), clients);
        return SCENARIOS.stream()
                .filter(scenario -> scenario.precondition().test(options))
                .map(scenario -> dynamicTest(scenario.name(), () -> runScenario(scenario, options, deployment)))
                .onClose(clients::closeClients);
    }

    private static void runScenario(Scenario scenario, ContractCase options, Deployment deployment) throws Exception {
        try (CacheFixture fixture =
                new CacheFixture(options, deployment, "contract:scenario" + SCENARIOS.indexOf(scenario))) {
            awaitResult(startTask(options.newThreadBuilder(), () -> {
                scenario.body().run(fixture);
                fixture.assertNoLeaks();
                return true;
            }));
        } catch (ExecutionException e) {
            // Surefire names a dynamic test only by its index.
            throw new AssertionError(
                    "\"%s\" failed in %s (seed %d): %s"
                            .formatted(scenario.name(), options, CaseMatrix.SEED, e.getCause()),
                    e.getCause());
        }
    }
}
