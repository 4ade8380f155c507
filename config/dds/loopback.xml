<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for simulations: UDP on 127.0.0.1 only, with no multicast and no shared-memory files.
     ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST would listen on every interface and stop at 32 processes. -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>loopback</transport_id>
        <type>UDPv4</type>
        <!-- Discovery comes in bursts. The kernel caps this at net.core.rmem_max. -->
        <receiveBufferSize>4194304</receiveBufferSize>
        <!-- A DDS domain has ports for 120 processes on one host. -->
        <maxInitialPeersRange>120</maxInitialPeersRange>
        <interfaceWhiteList>
          <address>127.0.0.1</address>
        </interfaceWhiteList>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="simulation" is_default_profile="true">
      <rtps>
        <useBuiltinTransports>false</useBuiltinTransports>
        <userTransports>
          <transport_id>loopback</transport_id>
        </userTransports>
        <builtin>
          <mutation_tries>120</mutation_tries>
          <metatrafficUnicastLocatorList>
            <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
          </metatrafficUnicastLocatorList>
          <initialPeersList>
            <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
          </initialPeersList>
        </builtin>
      </rtps>
    </participant>
  </profiles>
</dds>
