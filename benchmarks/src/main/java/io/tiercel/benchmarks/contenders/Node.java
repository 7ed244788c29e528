package io.tiercel.benchmarks.contenders;

/** One application node's client. */
public interface Node extends AutoCloseable {
    /** Nodes of one contender that open the same name share a cache. */
    Store open(Setup setup);

    @Override
    void close();
}
