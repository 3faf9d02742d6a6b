// jdk: 11

import java.io.*;
import java.net.*;
import java.nio.file.*;
import java.util.*;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.server.*;

/**
 * ZooKeeper on loopback, served by Netty. One client asks for a node of 500 KB again and again, and reads no answer,
 * so the answers pile up in Netty's direct memory. It asks 300 times at the start, and 100 more for each line of stdin.
 */
public class Keeper {
    static final int NODE_SIZE = 500_000, GET_DATA = 4;
    static final String NODE = "/config";
    static int asked;

    public static void main(String[] args) throws Exception {
        File data = Files.createTempDirectory(Paths.get("").toAbsolutePath(), "zookeeper").toFile();
        ZooKeeperServer server = new ZooKeeperServer(data, data, 60_000);
        System.setProperty(ServerCnxnFactory.ZOOKEEPER_SERVER_CNXN_FACTORY, NettyServerCnxnFactory.class.getName());
        ServerCnxnFactory connections = ServerCnxnFactory.createFactory(new InetSocketAddress("127.0.0.1", 0), 0);
        connections.startup(server);
        server.getZKDatabase().getDataTree().createNode(NODE, new byte[NODE_SIZE], ZooDefs.Ids.OPEN_ACL_UNSAFE, 0, -1, 1, 0);

        Socket client = new Socket("127.0.0.1", connections.getLocalPort());
        DataOutputStream out = new DataOutputStream(new BufferedOutputStream(client.getOutputStream()));
        connect(out, new DataInputStream(client.getInputStream()));
        ask(server, out, 300);
        Fixture.serve(words -> ask(server, out, 100));
    }

    static void connect(DataOutputStream out, DataInputStream in) throws IOException {
        out.writeInt(28);
        out.write(new byte[12]); // the protocol, and the last transaction seen
        out.writeInt(1_200_000); // the session's timeout
        out.write(new byte[12]); // no session, and no password
        out.flush();
        in.readFully(new byte[in.readInt()]);
    }

    static void ask(ZooKeeperServer server, DataOutputStream out, int times) throws Exception {
        for (int i = 0; i < times; i++) {
            out.writeInt(13 + NODE.length());
            out.writeInt(++asked);
            out.writeInt(GET_DATA);
            out.writeInt(NODE.length());
            out.writeBytes(NODE);
            out.writeBoolean(false);
            out.flush();
            while (server.serverStats().getPacketsReceived() <= asked || server.getInProcess() > 0) Thread.sleep(1);
        }
    }
}
