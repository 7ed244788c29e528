package io.tiercel.topology;

import io.tiercel.testkit.RedisServer;

class StandaloneContractTest extends TopologyContract<RedisServer> {
    @Override
    RedisServer startDeployment() {
        return RedisServer.start();
    }
}
