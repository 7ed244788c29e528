package io.tiercel.internal.monitoring;

import static io.tiercel.internal.monitoring.Thresholds.RATE_WINDOW;
import static io.tiercel.internal.monitoring.Thresholds.SURGE_BASELINE_AGE;
import static java.util.Objects.requireNonNull;

import io.tiercel.api.UnavailableException;
import io.tiercel.internal.metrics.Meters;
import io.tiercel.internal.redis.RedisRouter;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToDoubleFunction;
import org.jspecify.annotations.Nullable;

/** In each run, samples every primary for the meters and the alerts. A metrics scrape only reads the last sample. */
public final class ServerMonitor implements Runnable {
    private final RedisRouter redis;
    private final Meters clientMeters;
    private final AlertDispatcher alerts;
    private final Map<String, ServerState> serversByAddress = new ConcurrentHashMap<>();

    private record Sample(ServerInfo info, SlowLog slowLog) {}

    private record Counts(long time, long keys, long commands) {
        /** Returns the commands per second since {@code start}; NaN, which breaches nothing, if no time has passed. */
        double getCommandRate(Counts start) {
            return time == start.time ? Double.NaN : 1e9 * (commands - start.commands) / (time - start.time);
        }
    }

    public ServerMonitor(RedisRouter redis, Meters clientMeters, AlertDispatcher alerts) {
        this.redis = redis;
        this.clientMeters = clientMeters;
        this.alerts = alerts;
    }

    @Override
    public void run() {
        Map<String, ServerProbe> probes = new LinkedHashMap<>();
        redis.getPrimaries()
                .forEach(primary -> probes.put(primary.address().toString(), ServerProbe.of(redis, primary)));
        serversByAddress.forEach((address, server) -> {
            if (!probes.containsKey(address)) {
                serversByAddress.remove(address);
                clientMeters.removeChild(server.meters);
                alerts.resolveAlerts(address, "it is no longer a primary");
            }
        });
        probes.forEach((address, probe) ->
                serversByAddress.computeIfAbsent(address, ServerState::new).sampleServer(probe));
    }

    private final class ServerState {
        private final String address;
        private final Meters meters;
        private final TimeSeries<Counts> history = new TimeSeries<>(SURGE_BASELINE_AGE.plus(RATE_WINDOW));
        /** The last INFO reply, which is kept while the server cannot be read. */
        private volatile @Nullable ServerInfo lastInfo;
        /** Null while the server cannot be read, so that stale values are not reported as current. */
        private volatile @Nullable Sample currentSample;

        private volatile boolean dataIncomplete;

        ServerState(String address) {
            this.address = address;
            this.meters = clientMeters.withTags("server", address).createChild();
            registerGauge("keys", sample -> (double) sample.info.getKeyCount());
            registerGauge("memory.used.bytes", sample -> (double) sample.info.getUsedMemory());
            registerGauge("memory.max.bytes", sample -> (double) sample.info.getMaxMemory());
            registerGauge("connections", sample -> (double) sample.info.getConnectionCount());
            registerGauge("connections.max", sample -> (double) sample.info.getMaxConnections());
            registerGauge(
                    "slow.commands", last -> last.slowLog.readable() ? last.slowLog.recentSlowCount() : Double.NaN);
            meters.registerGauge("tiercel.redis.monitor.blind", () -> dataIncomplete ? 1 : 0);
        }

        private void registerGauge(String name, ToDoubleFunction<Sample> valueFunction) {
            meters.registerGauge("tiercel.redis." + name, () -> {
                Sample sample = currentSample;
                return sample == null ? Double.NaN : valueFunction.applyAsDouble(sample);
            });
        }

        /** While the server is unreachable its alerts keep their state, as nothing shows that they are resolved. */
        void sampleServer(ServerProbe probe) {
            try {
                ServerInfo info = ServerInfo.read(probe);
                if (info == null) {
                    currentSample = null;
                    dataIncomplete = true;
                    alerts.updateAlert(address, Thresholds.INFO_REFUSED);
                } else {
                    recordSample(info, SlowLog.read(probe, SlowLog.DEFAULT_MAX_LENGTH));
                }
            } catch (UnavailableException _) {
                currentSample = null;
            }
        }

        private void recordSample(ServerInfo info, SlowLog slowLog) {
            ServerInfo previousInfo = lastInfo;
            lastInfo = info;
            if (previousInfo == null) {
                // Not registered earlier: a counter that started at zero would report all past commands as one surge.
                meters.registerCounter(
                        "tiercel.redis.commands", () -> requireNonNull(lastInfo).getCommandCount());
            } else if (!info.isContinuationOf(previousInfo)) {
                history.clear();
            }
            dataIncomplete = slowLog.incompleteReason() != null;
            currentSample = new Sample(info, slowLog);
            Thresholds.checkServer(info, slowLog).forEach(result -> alerts.updateAlert(address, result));
            checkSurges(new Counts(alerts.clock.now(), info.getKeyCount(), info.getCommandCount()));
        }

        /** Until the history covers the baseline time, the current values are their own baseline. */
        private void checkSurges(Counts current) {
            history.add(current.time, current);
            long baselineAt = current.time - SURGE_BASELINE_AGE.toNanos();
            Counts baseline = history.coversTime(baselineAt) ? history.getSample(baselineAt) : current;
            alerts.updateAlert(address, Thresholds.checkKeySurge(baseline.keys, current.keys));
            double rate = current.getCommandRate(history.getSample(current.time - RATE_WINDOW.toNanos()));
            long windowStart = baselineAt - RATE_WINDOW.toNanos();
            double baselineRate =
                    history.coversTime(windowStart) ? baseline.getCommandRate(history.getSample(windowStart)) : rate;
            alerts.updateAlert(address, Thresholds.checkCommandSurge(baselineRate, rate));
        }
    }
}
