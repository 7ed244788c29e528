package io.tiercel.contract;

import java.lang.reflect.Constructor;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.SequencedSet;

/** The product of {@link ContractCase}'s dimensions, and a pairwise covering of its valid cases. */
final class CaseMatrix {
    /** Set the system property {@code tiercel.contract.seed} to run another covering. */
    static final long SEED = Long.getLong("tiercel.contract.seed", 1);

    private static final int CANDIDATES_PER_CASE = 200;
    private static final List<RecordComponent> DIMENSIONS = List.of(ContractCase.class.getRecordComponents());

    /** Every case, valid or not, in lexicographic order. */
    static final List<ContractCase> ALL_CASES = createAllCases();

    private static final List<ContractCase> VALID_CASES =
            ALL_CASES.stream().filter(ContractCase::isValid).toList();

    record Setting(String dimension, Object value) {
        @Override
        public String toString() {
            return dimension + "=" + value;
        }
    }

    record Pair(Setting first, Setting second) {
        boolean isCoveredBy(ContractCase contractCase) {
            List<Setting> settings = getSettings(contractCase);
            return settings.contains(first) && settings.contains(second);
        }
    }

    private CaseMatrix() {}

    /** Greedy: each case covers the first uncovered pair, and the most other uncovered pairs of a random sample. A precondition can span more than two dimensions, so a case is added for each of {@code scenarios} that has none. */
    static List<ContractCase> createCovering(long seed, List<Scenario> scenarios) {
        Random random = new Random(seed);
        List<ContractCase> candidates = new ArrayList<>(VALID_CASES);
        SequencedSet<Pair> uncoveredPairs = collectPairs(VALID_CASES);
        List<ContractCase> covering = new ArrayList<>();
        while (!uncoveredPairs.isEmpty()) {
            Collections.shuffle(candidates, random);
            ContractCase bestCase = candidates.stream()
                    .filter(uncoveredPairs.getFirst()::isCoveredBy)
                    .limit(CANDIDATES_PER_CASE)
                    .max(Comparator.comparingLong(candidate -> getPairs(candidate).stream()
                            .filter(uncoveredPairs::contains)
                            .count()))
                    .orElseThrow();
            covering.add(bestCase);
            getPairs(bestCase).forEach(uncoveredPairs::remove);
        }
        for (Scenario scenario : scenarios) {
            if (covering.stream().noneMatch(scenario.precondition())) {
                candidates.stream().filter(scenario.precondition()).findFirst().ifPresent(covering::add);
            }
        }
        return covering;
    }

    static SequencedSet<Pair> collectPairs(List<ContractCase> cases) {
        SequencedSet<Pair> pairs = new LinkedHashSet<>();
        cases.forEach(contractCase -> pairs.addAll(getPairs(contractCase)));
        return pairs;
    }

    private static List<Pair> getPairs(ContractCase contractCase) {
        List<Setting> settings = getSettings(contractCase);
        List<Pair> pairs = new ArrayList<>();
        for (int i = 0; i < settings.size(); i++) {
            for (int j = i + 1; j < settings.size(); j++) {
                pairs.add(new Pair(settings.get(i), settings.get(j)));
            }
        }
        return pairs;
    }

    private static List<Setting> getSettings(ContractCase contractCase) {
        List<Setting> settings = new ArrayList<>();
        try {
            for (RecordComponent dimension : DIMENSIONS) {
                settings.add(
                        new Setting(dimension.getName(), dimension.getAccessor().invoke(contractCase)));
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot read a component of ContractCase", e);
        }
        return settings;
    }

    private static List<ContractCase> createAllCases() {
        List<ContractCase> cases = new ArrayList<>();
        try {
            Class<?>[] types = DIMENSIONS.stream().map(RecordComponent::getType).toArray(Class<?>[]::new);
            addCases(ContractCase.class.getDeclaredConstructor(types), new Object[types.length], 0, cases);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("cannot call the constructor of ContractCase", e);
        }
        return List.copyOf(cases);
    }

    /** Adds every case whose components before {@code index} are those in {@code values}. */
    private static void addCases(
            Constructor<ContractCase> constructor, Object[] values, int index, List<ContractCase> cases)
            throws ReflectiveOperationException {
        if (index == values.length) {
            cases.add(constructor.newInstance(values));
            return;
        }
        Class<?> type = DIMENSIONS.get(index).getType();
        for (Object value : type == boolean.class ? new Object[] {false, true} : type.getEnumConstants()) {
            values[index] = value;
            addCases(constructor, values, index + 1, cases);
        }
    }
}
