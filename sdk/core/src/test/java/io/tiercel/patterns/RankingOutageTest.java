package io.tiercel.patterns;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tiercel.RedisTestBase;
import io.tiercel.api.Ranking;
import io.tiercel.api.UnavailableException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RankingOutageTest extends RedisTestBase {

    @Test
    void withoutRedisARankingThrowsInsteadOfReturningNoEntries() {
        Ranking ranking =
                createClient().ranking("shop:sales").ttl(Duration.ofHours(1)).build();
        ranking.increment("mug", 1);

        redis.server().kill();

        assertThatThrownBy(() -> ranking.increment("mug", 1)).isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> ranking.score("mug")).isInstanceOf(UnavailableException.class);
        assertThatThrownBy(() -> ranking.top(3)).isInstanceOf(UnavailableException.class);
    }
}
