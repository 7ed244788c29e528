package io.tiercel.patterns;

import io.tiercel.ClientTestBase;
import io.tiercel.RedisNamespace;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a subclass's tests on one server, and on a Cluster. */
@ParameterizedClass
@EnumSource(
        value = RedisNamespace.Topology.class,
        names = {"STANDALONE", "CLUSTER"})
abstract class EachTopologyTestBase extends ClientTestBase {

    @Parameter
    RedisNamespace.Topology topology;

    RedisNamespace namespace;

    @BeforeEach
    void createNamespace() {
        namespace = new RedisNamespace(topology, clients);
    }
}
