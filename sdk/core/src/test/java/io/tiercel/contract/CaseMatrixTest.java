package io.tiercel.contract;

import static io.tiercel.contract.CacheContractTest.SCENARIOS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.ClientTestBase;
import io.tiercel.contract.CaseMatrix.Pair;
import io.tiercel.contract.CaseMatrix.Setting;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class CaseMatrixTest extends ClientTestBase {
    private static final List<ContractCase> COVERING = CaseMatrix.createCovering(CaseMatrix.SEED, SCENARIOS);
    private static final Set<Pair> VALID_PAIRS = CaseMatrix.collectPairs(
            CaseMatrix.ALL_CASES.stream().filter(ContractCase::isValid).toList());

    @Test
    void theCoveringContainsEveryValidPairAndOnlyValidCases() {
        assertThat(COVERING).allMatch(ContractCase::isValid).hasSizeLessThan(25);
        assertThat(VALID_PAIRS)
                .contains(new Pair(new Setting("tags", true), new Setting("chunked", true)))
                .allSatisfy(pair -> assertThat(COVERING).as("%s", pair).anyMatch(pair::isCoveredBy));
    }

    @Test
    void theSeedDeterminesTheCovering() {
        assertThat(CaseMatrix.createCovering(CaseMatrix.SEED, SCENARIOS)).isEqualTo(COVERING);
        assertThat(CaseMatrix.createCovering(CaseMatrix.SEED + 1, SCENARIOS)).isNotEqualTo(COVERING);
    }

    @Test
    void everyScenarioRunsInSomeCase() {
        assertThat(SCENARIOS)
                .allSatisfy(scenario -> assertThat(COVERING).as(scenario.name()).anyMatch(scenario.precondition()));
    }

    static Stream<Pair> findInvalidPairs() {
        return CaseMatrix.collectPairs(CaseMatrix.ALL_CASES).stream().filter(pair -> !VALID_PAIRS.contains(pair));
    }

    /** The first case with the pair has no other conflict, so {@code isValid} excludes only what is refused. */
    @ParameterizedTest
    @MethodSource("findInvalidPairs")
    void buildRefusesEveryPairThatTheCoveringOmits(Pair pair) {
        ContractCase invalidCase = CaseMatrix.ALL_CASES.stream()
                .filter(pair::isCoveredBy)
                .findFirst()
                .orElseThrow();
        Deployment deployment = Deployment.create(invalidCase.topology(), clients);

        assertThatThrownBy(() -> new CacheFixture(invalidCase, deployment, "contract:invalid"))
                .isInstanceOf(invalidCase.hasRedis() ? IllegalArgumentException.class : IllegalStateException.class)
                .hasMessageContaining("contract:invalid");
    }
}
