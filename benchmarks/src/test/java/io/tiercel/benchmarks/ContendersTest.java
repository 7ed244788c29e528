package io.tiercel.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import io.tiercel.benchmarks.contenders.Contender;
import io.tiercel.benchmarks.contenders.Setup;
import io.tiercel.benchmarks.contenders.Site;
import io.tiercel.benchmarks.contenders.Store;
import io.tiercel.benchmarks.data.Catalog;
import io.tiercel.benchmarks.data.Keys;
import io.tiercel.benchmarks.data.Product;
import io.tiercel.benchmarks.data.Rows;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.json.JsonMapper;

class ContendersTest {
    @ParameterizedTest
    @EnumSource
    void givesTheRowsThroughEveryInterfaceAndKeepsAnotherNodeInStep(Contender contender) {
        try (Site site = new Site(contender)) {
            Rows rows = new Rows(new Catalog(2048));
            List<Store> nodes = site.stores(2, Setup.of("test", rows));
            for (Store node : nodes) {
                assertThat(node.get(1L)).isEqualTo(rows.current(1L));
                assertThat(node.getAsync(2L).join()).isEqualTo(rows.current(2L));
                assertThat(node.getAll(Keys.range(0, 5))).isEqualTo(rows.loadAll(Keys.range(0, 5)));
                assertThat(node.localSize()).isPositive();
            }

            // Repeated, as a peer may not have subscribed yet, and then never hears of the update.
            await().pollDelay(Duration.ZERO).atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
                nodes.get(0).update(1L, () -> rows.update(1L));
                await().pollDelay(Duration.ZERO)
                        .atMost(Duration.ofSeconds(2))
                        .untilAsserted(() -> assertThat(nodes.get(1).get(1L)).isEqualTo(rows.current(1L)));
            });
        }
    }

    @Test
    void aWrongOrMissingValueFailsTheRun() {
        assertThatIllegalStateException().isThrownBy(() -> Product.check(1, Catalog.USUAL.product(2, 0)));
        assertThatIllegalStateException().isThrownBy(() -> Product.check(1, null));
    }

    @Test
    void productsHaveTheSizesThatTheTablesName() {
        for (int bytes : List.of(100, 300, 2048, 50 << 10)) {
            assertThat(JsonMapper.shared().writeValueAsBytes(new Catalog(bytes).product(1, 0)).length)
                    .isBetween(bytes * 9 / 10, bytes * 11 / 10);
        }
    }
}
