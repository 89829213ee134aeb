// The local broker's defaults. For an Appwrite server, leave out the push endpoint.
export default {
  endpoint: 'http://127.0.0.1:8084/v1',
  pushEndpoint: 'ws://127.0.0.1:8084/v1',
  project: 'local',
};
