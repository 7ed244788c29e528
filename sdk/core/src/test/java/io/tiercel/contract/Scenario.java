package io.tiercel.contract;

import java.util.function.Predicate;

/**
 * One clause of the contract.
 *
 * @param precondition selects the cases that the clause applies to; no test is generated for the others
 */
record Scenario(String name, Predicate<ContractCase> precondition, Body body) {
    interface Body {
        void run(CacheFixture fixture) throws Exception;
    }

    Scenario(String name, Body body) {
        this(name, _ -> true, body);
    }
}
